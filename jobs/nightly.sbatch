#!/usr/bin/env bash
# Audits every new or changed job under ROOT, now and then every night. Exits as hccl-audit batch does.
# Usage: sbatch -N NODES nightly.sbatch ROOT STORE [BATCH_OPTION...]
# Stop it with: scancel --me --name=hccl-audit-nightly
#SBATCH --job-name=hccl-audit-nightly
#SBATCH --output=hccl-audit-nightly-%j.out
#SBATCH --dependency=singleton
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --time=120
set -euo pipefail

# Slurm runs a copy of this script, and only the controller knows where the original is.
here=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}" |
    sed -n 's/^ *Command=\(.*\)nightly\.sbatch.*/\1./p')
# shellcheck source=jobs/common.sh
. "${here:?keep the name nightly.sbatch}/common.sh" || exit 2
(($# >= 2)) || fail "usage: sbatch nightly.sbatch ROOT STORE [BATCH_OPTION...]"

# A run that already waits carries the schedule on, so a second submission or a requeue makes no second chain.
schedule_next_run() {
    local next limit
    next=$(squeue -h --me --name="$SLURM_JOB_NAME" --states=PENDING -o %i) || return
    if [[ -z $next ]]; then
        limit=$(squeue -h --jobs="$SLURM_JOB_ID" -o %l) || return
        next=$(submit --begin="${HCCL_AUDIT_AT:-02:00}" --job-name="$SLURM_JOB_NAME" --time="$limit" \
            --nodes="$SLURM_JOB_NUM_NODES" --cpus-per-task="$SLURM_CPUS_PER_TASK" --partition="$SLURM_JOB_PARTITION" \
            ${SLURM_JOB_ACCOUNT:+"--account=$SLURM_JOB_ACCOUNT"} ${SLURM_JOB_QOS:+"--qos=$SLURM_JOB_QOS"} \
            ${SLURM_MEM_PER_NODE:+"--mem=$SLURM_MEM_PER_NODE"} \
            -- "$(realpath "$here")/nightly.sbatch" "$@") || return
    fi
    echo "The next run is job ${next%%$'\n'*}."
}

# Scheduling comes first, so that the next run stands even if this one is killed.
scheduled=true status=0
schedule_next_run "$@" || scheduled=false
audit_on_all_nodes batch "$1" --store "$2" "${@:3}" || status=$?
$scheduled || schedule_next_run "$@" || fail "the next run could not be scheduled; submit nightly.sbatch again"
exit "$status"

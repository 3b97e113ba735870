#!/usr/bin/env bash
# Queues an audit that runs only if a training job fails, and appends the report to that job's output.
# Prints the audit's job id. Inside the training job's own script, JOB_ID can be left out.
# Usage: audit-on-failure.sh [JOB_ID [SCAN_OPTION...]]
set -euo pipefail

here=$(dirname "$(realpath "$0")")
# shellcheck source=jobs/common.sh
. "$here/common.sh"

job=${1:-${SLURM_JOB_ID-}}
[[ $job =~ ^[0-9]+$ ]] || fail "usage: audit-on-failure.sh [JOB_ID [SCAN_OPTION...]]"
[[ ${HCCL_AUDIT_LOGS-} ]] || fail "set HCCL_AUDIT_LOGS to the folder that holds every job's logs"
description=$(scontrol show job "$job") || exit 2
output=$(sed -n "/^JobId=$job /,/^\$/s/^ *StdOut=//p" <<<"$description")

# Without --kill-on-invalid-dep, the audit of a job that succeeds would wait forever.
submit --dependency="afternotok:$job" --kill-on-invalid-dep=yes ${output:+"--output=$output"} --open-mode=append \
    -- "$here/audit.sbatch" "$HCCL_AUDIT_LOGS/$job" -o "hccl-audit-$job.h5" "${@:2}"

# shellcheck shell=bash
# What the Slurm scripts share. The script that sources it has set `here` to this folder.

# The program that belongs to these scripts: in a checkout, in an install, or else on PATH.
if [[ -z ${HCCL_AUDIT-} ]]; then
    for HCCL_AUDIT in "${here:?}/../build/hccl-audit" "$here/../../../bin/hccl-audit" hccl-audit; do
        [[ -f $HCCL_AUDIT ]] && break
    done
fi

fail() {
    echo "hccl-audit: $*" >&2
    exit 2
}

# One process on each node, with a thread for each of its CPUs.
audit_on_all_nodes() {
    local nodes=$SLURM_JOB_NUM_NODES
    command -v "$HCCL_AUDIT" >/dev/null || fail "cannot find $HCCL_AUDIT; build it, or set HCCL_AUDIT to its path"
    case ${HCCL_AUDIT_LAUNCHER:-srun} in
    srun)
        # Status 1 is a verdict, so it must not make Slurm kill the other processes and report their status.
        srun --mpi=pmix --nodes="$nodes" --ntasks="$nodes" --ntasks-per-node=1 --kill-on-bad-exit=0 \
            --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" --export=ALL "$HCCL_AUDIT" "$@"
        ;;
    mpirun) NO_COLOR=1 OMPI_MCA_orte_execute_quiet=1 mpirun --map-by ppr:1:node --bind-to none "$HCCL_AUDIT" "$@" ;;
    *) fail "HCCL_AUDIT_LAUNCHER is srun or mpirun" ;;
    esac
}

# Usage: submit SBATCH_OPTION... -- SCRIPT ARGUMENT...
# Prints the new job's id. The task, memory and CPU settings of a job that submits it would otherwise reach its srun.
submit() (
    local options=() site name
    while [[ $1 != -- ]]; do options+=("$1") && shift; done
    shift
    read -ra site <<<"${HCCL_AUDIT_SBATCH-}"
    for name in "${!SLURM_@}" "${!SRUN_@}"; do
        [[ $name == SLURM_CONF* ]] || unset "$name"
    done
    sbatch --parsable "${options[@]}" "${site[@]}" "$@"
)

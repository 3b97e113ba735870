#!/usr/bin/env bash
# Sends this node's CANN logs to $HCCL_AUDIT_LOGS/JOB_ID/NODE. HCCL_AUDIT_OPERATORS=1 also logs every operator.
# Usage: srun with-logs.sh COMMAND...      or, in a script that srun starts on each node: . with-logs.sh

if [[ -z ${SLURM_STEP_ID-} && ${SLURM_JOB_NUM_NODES:-1} != 1 ]]; then
    echo "with-logs.sh: outside srun, every node would log to the first node's folder; use srun with-logs.sh" >&2
fi
: "${HCCL_AUDIT_LOGS:?set it to a folder that all nodes share}" "${SLURMD_NODENAME:?run this in a Slurm job}"

ASCEND_PROCESS_LOG_PATH=$(realpath -m "$HCCL_AUDIT_LOGS/$SLURM_JOB_ID/$SLURMD_NODENAME")
export ASCEND_PROCESS_LOG_PATH
mkdir -p "$ASCEND_PROCESS_LOG_PATH"
if [[ ${HCCL_AUDIT_OPERATORS-} == 1 ]]; then
    export HCCL_ENTRY_LOG_ENABLE=1
fi

if [[ ${BASH_SOURCE[0]} == "$0" ]]; then
    exec "$@"
fi

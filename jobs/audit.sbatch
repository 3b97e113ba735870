#!/usr/bin/env bash
# Audits one job's logs across the nodes of this allocation. Exits as hccl-audit scan does.
# Usage: sbatch -N NODES audit.sbatch LOGS... [SCAN_OPTION...]
#SBATCH --job-name=hccl-audit
#SBATCH --output=hccl-audit-%j.out
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --time=30
set -euo pipefail

# Slurm runs a copy of this script, and only the controller knows where the original is.
here=$(scontrol show job "${SLURM_JOB_ID:?submit this script with sbatch}" |
    sed -n 's/^ *Command=\(.*\)audit\.sbatch.*/\1./p')
# shellcheck source=jobs/common.sh
. "${here:?keep the name audit.sbatch}/common.sh" || exit 2

audit_on_all_nodes scan -o "hccl-audit-$SLURM_JOB_ID.h5" "$@"

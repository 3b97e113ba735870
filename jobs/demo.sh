#!/usr/bin/env bash
# Builds hccl-audit, then audits a simulated 64-rank failure under mpirun, or the logs that it is given.
# Usage: jobs/demo.sh [LOGS...]
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/..")
build=${HCCL_AUDIT_BUILD:-$checkout/build}
out=$build/demo

if [[ ${1-} == -h || ${1-} == --help ]]; then
    sed -n '2,3s/^# //p' "$0"
    exit
fi

"$checkout/packaging/apt-install.sh" build || exit 2
mkdir -p "$out"
echo "Building in $build" >&2
if ! { cmake -S "$checkout" -B "$build" &&
    cmake --build "$build" -j "$(nproc)" --target hccl-audit hccl-sim; } >"$out/build.log" 2>&1; then
    cat "$out/build.log" >&2
    exit 2
fi

# One machine needs no network, and looking for one is slow or fails in containers.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader OMPI_MCA_btl_vader_single_copy_mechanism=none
# Status 1 is a verdict, and calls for neither mpirun's banner nor its wait. Open MPI 5 has no -q.
export OMPI_MCA_orte_execute_quiet=1 OMPI_MCA_odls_base_sigkill_timeout=0

audit() {
    mpirun -n 4 --oversubscribe --allow-run-as-root \
        "$build/hccl-audit" scan -o "$out/result.h5" --html "$out/report.html" "$@" || status=$?
    ((status == 2)) || printf '\nResult file: %s\nPage:        %s\n' "$out/result.h5" "$out/report.html" >&2
}

[[ -t 1 ]] || export NO_COLOR=1 # mpirun gives its processes a terminal even when it has none
status=0
if (($#)); then
    audit "$@"
    exit "$status"
fi

rm -rf "$out/logs"
"$build/hccl-sim" "$out/logs" --tp 8 --pp 1 --dp 8 --fault dropped-batch --timeout 7200 >"$out/truth.json"
cat >&2 <<TEXT
These logs are simulated: 64 ranks on 8 hosts, of which one drops a batch and hangs the job.
The simulator's own answer is in $out/truth.json. To audit your logs: $0 LOGS

TEXT
audit "$out/logs"
((status == 1)) # Finding the fault is the demo's success.

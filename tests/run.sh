#!/usr/bin/env bash
# Installs what is missing, builds in ./build (or $HCCL_AUDIT_BUILD) and runs the tests.
# Usage: tests/run.sh [-DCMAKE_OPTION=VALUE...] [PYTEST_OPTION...]
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/..")
HCCL_AUDIT_BUILD=$(realpath -m "${HCCL_AUDIT_BUILD:-$checkout/build}")
export HCCL_AUDIT_BUILD
cd "$checkout"

cmake_options=() pytest_options=()
for option; do
    if [[ $option == -D* ]]; then cmake_options+=("$option"); else pytest_options+=("$option"); fi
done

# Slurm is left to the user, since installing it starts daemons. Ubuntu's Chromium is a snap.
packaging/apt-install.sh build test
if grep -qsx ID=debian /etc/os-release; then
    packaging/apt-install.sh browser || echo "Without a browser, the page's tests are skipped." >&2
fi

cmake -S . -B "$HCCL_AUDIT_BUILD" "${cmake_options[@]}"
cmake --build "$HCCL_AUDIT_BUILD" -j "$(nproc)"
status=0
ctest --test-dir "$HCCL_AUDIT_BUILD" -j "$(nproc)" --output-on-failure --no-tests=error || status=$?
"${PYTHON:-/usr/bin/python3}" -m pytest -q -rsfE tests/e2e "${pytest_options[@]}"
((status == 0)) || echo "The C tests failed; see above." >&2
exit "$status"

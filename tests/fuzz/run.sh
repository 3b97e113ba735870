#!/usr/bin/env bash
# Fuzzes the line parser and the unpacker under ASan and UBSan. Needs clang and a built simulator.
# usage: tests/fuzz/run.sh [SECONDS]    With no argument: a short run from a fixed seed.
set -euo pipefail
cd "$(dirname "$0")/../.."

build="build-fuzz"
simulator=${HCCL_AUDIT_BUILD:-build}/hccl-sim
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

CC=clang cmake -B "$build" -DHA_PARSER_ONLY=ON -DHA_SANITIZE=ON -DHA_FUZZ=ON -DCMAKE_C_FLAGS=-fsanitize=fuzzer-no-link >/dev/null
cmake --build "$build" --parallel "$(nproc)" --target fuzz_lines fuzz_unpack >/dev/null

mkdir "$work/lines" "$work/unpack"
for seed in $(seq 40); do
    "$simulator" "$work/job$seed" --random --seed "$seed" --form console --no-uncollected >/dev/null
    for console in "$work/job$seed"/worker-0/*.out; do
        head -c 4000 "$console" >"$work/lines/$seed-head"
        tail -c 4000 "$console" >"$work/lines/$seed-tail"
    done
done

fuzz() {
    local target=$1 length=(-seed=1 "-runs=$2")
    [ -n "$seconds" ] && length=("-max_total_time=$seconds")
    if ! "$build/fuzz_$target" "$work/$target" "${length[@]}" -max_len=4096 -timeout=20 \
        -artifact_prefix="$build/" >"$work/$target.log" 2>&1; then
        tail -n 60 "$work/$target.log"
        return 1
    fi
    echo "fuzz_$target: $(tail -n 1 "$work/$target.log")"
}

seconds=${1:-}
fuzz unpack 200000 &
unpack=$!
status=0
fuzz lines 2000 || status=1
wait "$unpack" || status=1
exit "$status"

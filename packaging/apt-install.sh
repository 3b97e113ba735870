#!/usr/bin/env bash
# Installs what is missing from the named groups of Debian or Ubuntu packages, and says so first.
# Usage: packaging/apt-install.sh GROUP...
set -euo pipefail

declare -A groups=(
    [build]="gcc libc6-dev make cmake pkg-config libopenmpi-dev openmpi-bin libhdf5-dev libglib2.0-dev libpcre2-dev
             libxxhash-dev libarchive-dev zlib1g-dev libjansson-dev libcmocka-dev"
    [test]="python3-pytest python3-h5py hdf5-tools zstd xz-utils bzip2 zip strace git dpkg-dev file man-db"
    [browser]="chromium chromium-driver python3-selenium"
    [slurm]="slurmctld slurmd slurm-client munge iproute2"
    [lint]="clang-format clang-tidy libomp-dev shellcheck eslint"
    [fuzz]="clang libclang-rt-dev libomp-dev"
    [aarch64]="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user"
    [smpi]="libsimgrid-dev"
)

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu, so nothing is installed. docs/install.md lists what is needed." >&2
    exit 0
fi

missing=()
for group; do
    for package in ${groups[$group]:?is not a group; choose from ${!groups[*]}}; do
        [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$package" 2>/dev/null) == *ii* ]] || missing+=("$package")
    done
done
((${#missing[@]})) || exit 0

echo "Installing with apt-get: ${missing[*]}" >&2
apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Use-Pty=0)
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "That needs root or sudo. docs/install.md shows how to build without either." >&2
        exit 1
    fi
    apt=(sudo "${apt[@]}")
fi
"${apt[@]}" update >&2 || echo "Going on with the package lists as they are." >&2
"${apt[@]}" install -y --no-install-recommends --no-remove "${missing[@]}" >/dev/null

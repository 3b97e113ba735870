#!/usr/bin/env bash
# Cross-compiles the parser for aarch64 on Debian, and runs its tests under qemu-user.
# Usage: tests/cross-aarch64.sh [BUILD_FOLDER]
set -euo pipefail

checkout=$(realpath "$(dirname "$0")/..")
build=$(realpath -m "${1:-$checkout/build-aarch64}")
export HA_SYSROOT=$build/sysroot

# The arm64 libraries are unpacked, never installed, so they cannot displace the machine's own.
make_sysroot() {
    local state=$build/apt package
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
        -o Dir::State="$state" -o Dir::State::status="$state/status" -o Dir::Cache="$state")
    echo "Downloading Debian's arm64 libraries into $HA_SYSROOT" >&2
    rm -rf "$state"
    mkdir -p "$state"/{lists,archives}/partial "$state"/root/usr/lib
    touch "$state/status"
    "${apt[@]}" update || echo "Going on with the package lists that arrived." >&2
    "${apt[@]}" install -y --download-only --no-install-recommends libc6-dev libgomp1 libglib2.0-dev libpcre2-dev \
        libxxhash-dev libarchive-dev zlib1g-dev libcmocka-dev
    ln -s usr/lib "$state/root/lib"
    for package in "$state"/archives/*.deb; do
        dpkg-deb --fsys-tarfile "$package" | tar -x --keep-directory-symlink -C "$state/root"
    done
    mv "$state/root" "$HA_SYSROOT"
    rm -rf "$state"
    # An absolute link would lead to the machine's own files.
    find "$HA_SYSROOT/usr/lib" -lname '/*' -exec sh -c 'ln -sfn "$HA_SYSROOT$(readlink "$1")" "$1"' sh {} \;
}

"$checkout/packaging/apt-install.sh" build aarch64
[[ -d $HA_SYSROOT ]] || make_sysroot
cmake -S "$checkout" -B "$build" -DCMAKE_TOOLCHAIN_FILE="$checkout/cmake/aarch64.cmake" -DHA_PARSER_ONLY=ON \
    -DHA_WERROR=ON
cmake --build "$build" -j "$(nproc)"
ctest --test-dir "$build" -j "$(nproc)" --output-on-failure --no-tests=error

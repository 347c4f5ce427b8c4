#!/bin/sh
# Cross-builds for aarch64 on Debian and runs the unit tests under qemu. Among them, the models in
# tests/data, which were saved on x86-64, must open. Arguments go to `meson test`.
set -eu
CDPATH='' cd -- "$(dirname -- "$0")/.."
. examples/setup.sh

install_packages library aarch64
work=$PWD/build-aarch64
sysroot=$work/sysroot
libraries=$sysroot/usr/lib/aarch64-linux-gnu

# apt works here on lists and a status file of its own, so the system's packages stay as they are.
arm_apt() {
    apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 \
        -o Dir::State="$work/apt" -o Dir::State::status="$work/apt/status" \
        -o Dir::Cache="$work/apt" -o APT::Sandbox::User="$(id -un)" "$@"
}

if [ ! -f "$sysroot/complete" ]; then
    echo "Unpacking Debian's arm64 libraries into $sysroot"
    mkdir -p "$work/apt/lists/partial" "$work/apt/archives/partial" "$sysroot"
    : >"$work/apt/status"
    arm_apt update
    packages=$(packages_for arm64)
    # shellcheck disable=SC2086 # one word a package
    (cd "$work/apt/archives" && arm_apt download $packages)
    for package in "$work"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$sysroot"
    done
    # Links that are absolute would lead out of the sysroot.
    find "$sysroot" -type l -lname '/*' | while read -r link; do
        ln -sfn "$sysroot$(readlink "$link")" "$link"
    done
    # An installed package would make this link as one of its alternatives.
    ln -sf lapack-openblas.pc "$libraries/openblas-pthread/pkgconfig/lapack.pc"
    : >"$sysroot/complete"
fi

search=$libraries/openblas-pthread:$libraries:$sysroot/lib/aarch64-linux-gnu
cat >"$work/cross.ini" <<END
[binaries]
c = 'aarch64-linux-gnu-gcc'
cpp = 'aarch64-linux-gnu-g++'
ar = 'aarch64-linux-gnu-ar'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['qemu-aarch64', '-L', '/usr/aarch64-linux-gnu', '-E', 'LD_LIBRARY_PATH=$search']

[built-in options]
c_args = ['-isystem', '$sysroot/usr/include', '-isystem', '$sysroot/usr/include/aarch64-linux-gnu']
c_link_args = ['-Wl,-rpath-link,$search']
cpp_args = c_args
cpp_link_args = c_link_args

[properties]
sys_root = '$sysroot'
pkg_config_libdir = ['$libraries/pkgconfig', '$libraries/openblas-pthread/pkgconfig']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END

if [ ! -f "$work/build/build.ninja" ]; then
    configure "$work/build" --cross-file "$work/cross.ini" -Dwerror=true -Dsleef=enabled \
        -Dexamples=disabled -Dtests=enabled -Dmpi=disabled
fi
run_tests "$work/build" --suite unit --timeout-multiplier 20 "$@"

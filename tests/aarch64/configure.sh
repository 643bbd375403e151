#!/bin/bash
# usage: configure.sh BUILD [MESON OPTIONS]
# Sets up a build for aarch64 whose tests run under qemu-user. Debian's libraries for that processor are unpacked
# inside the build, since installing them would upgrade this machine's own to match.
set -euo pipefail
mkdir -p "$1"
root=$(realpath "$1")/sysroot
libraries=$root/usr/lib/aarch64-linux-gnu

mkdir -p "$root/lists/partial"
apt=(apt-get -qq -oAPT::Architecture=arm64 -oAPT::Architectures=arm64 -oDir::State::Lists="$root/lists"
  -oDir::State::status=/dev/null -oDir::Cache="$root/lists" -oAPT::Sandbox::User="$(id -un)")
"${apt[@]}" update
(cd "$root/lists" && "${apt[@]}" download '^libfmt[0-9]+$' libfmt-dev zlib1g zlib1g-dev '^libpng16-16(t64)?$' libpng-dev \
  libjpeg62-turbo libjpeg62-turbo-dev libeigen3-dev doctest-dev)
for package in "$root"/lists/*.deb; do dpkg -x "$package" "$root"; done
rm -r "$root/lists"
# Before Debian 13, zlib lies in /lib, behind an absolute link.
[[ ! -d $root/lib ]] || cp -a "$root"/lib/aarch64-linux-gnu/* "$libraries"
ln -sf libz.so.1 "$libraries/libz.so"

cat >"$root/cross.ini" <<END
[binaries]
cpp = [$(command -v ccache >/dev/null && echo "'ccache', ")'aarch64-linux-gnu-g++']
ar = 'aarch64-linux-gnu-ar'
ld = 'aarch64-linux-gnu-ld'
objcopy = 'aarch64-linux-gnu-objcopy'
strip = 'aarch64-linux-gnu-strip'
pkgconfig = 'pkg-config'
exe_wrapper = ['$(command -v qemu-aarch64)', '-L', '/usr/aarch64-linux-gnu', '-E', 'LD_LIBRARY_PATH=$libraries']

[properties]
sys_root = '$root'
pkg_config_libdir = ['$libraries/pkgconfig', '$root/usr/share/pkgconfig']

[built-in options]
cpp_args = ['-isystem', '$root/usr/include', '-isystem', '$root/usr/include/aarch64-linux-gnu', '-Wno-psabi']
cpp_link_args = ['-Wl,-rpath-link,$libraries']

[host_machine]
system = 'linux'
cpu_family = 'aarch64'
cpu = 'aarch64'
endian = 'little'
END
meson setup "$1" --cross-file "$root/cross.ini" -Ddeveloper=true -Dcuda=disabled "${@:2}"

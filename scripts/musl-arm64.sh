#!/bin/sh
# Usage: musl-arm64.sh FOLDER
# Unpacks Debian's musl for arm64 into FOLDER and writes FOLDER/musl-gcc.specs. apt works on lists of its own there,
# so the machine gains no foreign architecture.
set -eu
mkdir -p "$1/apt/lists/partial"
cd "$1"
here=$PWD
apt() {
	apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)" \
		-o Dir::State::Lists="$here/apt/lists" -o Dir::Cache="$here/apt" -o Dir::State::status=/dev/null "$@"
}
apt update
(cd apt && apt download musl-dev)
dpkg-deb -x apt/musl-dev_*.deb musl
rm -rf apt
sed "s|/usr/|$here/musl/usr/|g" musl/usr/lib/aarch64-linux-musl/musl-gcc.specs >musl-gcc.specs

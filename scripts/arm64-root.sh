#!/bin/sh
# Usage: arm64-root.sh FOLDER
# Unpacks Debian's packages for arm64: what escprobe is built with, and what an emulated guest runs it on. Nothing is
# installed. FOLDER becomes a link to the one copy in ${XDG_CACHE_HOME:-~/.cache}/escprobe/arm64, which holds root/ and
# kernel/.
set -eu
folder=${1:?usage: arm64-root.sh FOLDER}
scripts=$(realpath "$(dirname "$0")")
# shellcheck source=scripts/cache.sh
. "$scripts/cache.sh"
# The cross-compiler brings this release's C library.
suite=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
libraries=$(awk -F ' *[|] *' '$1 == "build" && $3 ~ /-dev$/ { print $3 }' "$scripts/packages.txt")

fetch() (
	rm -rf "$cache"
	mkdir -p "$cache/work" "$cache/root/usr/bin" "$cache/root/usr/sbin" "$cache/root/usr/lib"
	cd "$cache/work"
	"$scripts/debian-apt.sh" "$suite" arm64 update
	# shellcheck disable=SC2086 # a list of package names
	"$scripts/debian-apt.sh" "$suite" arm64 -y --download-only --no-install-recommends install $libraries \
		busybox-static coreutils dash util-linux iproute2 runc crun linux-image-arm64
	mv apt/archives/linux-image-*.deb apt/archives/linux-binary-*.deb apt/archives/linux-modules-*.deb . 2>/dev/null || true
	"$scripts/unpack-kernel.sh"
	ln -s usr/bin usr/sbin usr/lib ../root
	for package in apt/archives/*.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x -C ../root --keep-directory-symlink --exclude=usr/share/doc
	done
	mv kernel ..
	rm -rf "$cache/work"
)

lock_cache arm64 "$folder"
if [ ! -e "$cache/kernel" ]; then
	if [ "${NO_INSTALL:-0}" != 0 ]; then
		echo "Missing: Debian's packages for arm64. NO_INSTALL is set, so nothing was downloaded." >&2
		exit 1
	fi
	echo "Downloading Debian's packages for arm64 into $cache, without installing them" >&2
	fetch
fi
ln -sfnT "$cache" "$folder"

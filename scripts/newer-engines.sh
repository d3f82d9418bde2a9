#!/bin/sh
# Usage: newer-engines.sh FOLDER
# Unpacks engines and runtimes that are newer than the distribution's, for the tests. Nothing is installed, and apt's
# own lists stay as they are. FOLDER becomes a link to the one copy in ${XDG_CACHE_HOME:-~/.cache}/escprobe/engines
# (delete that for newer ones). To use a set, put its bin first on PATH:
#   debian13/bin    Debian 13's dockerd, containerd and runsc, from the mirror that apt uses for Debian
#   conda/bin       conda-forge's runc, crun and Podman
#   compose/bin     conda-forge's docker-compose, which the Compose reader is compared with
#   actionlint/bin  conda-forge's actionlint, which checks the Action
# A set that cannot be had, as with NO_INSTALL=1, is named and left out, and the exit status is 0.
set -eu
folder=${1:?usage: newer-engines.sh FOLDER}
scripts=$(realpath "$(dirname "$0")")
# shellcheck source=scripts/cache.sh
. "$scripts/cache.sh"

debian_mirror() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' 2>/dev/null | head -n 1
}

unpack_debian13() (
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	mkdir -p "$1/bin"
	"$scripts/debian-apt.sh" trixie "$(dpkg --print-architecture)" update
	# Its runc needs a newer C library than Debian 12 has.
	"$scripts/debian-apt.sh" trixie "$(dpkg --print-architecture)" download docker.io containerd runsc
	for package in ./*.deb; do
		dpkg-deb -x "$package" tree
	done
	find tree/usr/bin tree/usr/sbin -type f -exec mv -t "$1/bin" {} +
)

unpack_conda() {
	"$scripts/conda-forge.sh" "$1" runc=1.4 crun=1.27 podman=5.8
}

unpack_compose() {
	"$scripts/conda-forge.sh" "$1" docker-compose=5
}

unpack_actionlint() {
	"$scripts/conda-forge.sh" "$1" actionlint
}

# conda writes its folder's path into programs, so a set is unpacked in its place, and marked when it is whole.
provide() {
	[ ! -e "$cache/$1.done" ] || return 0
	if [ "${NO_INSTALL:-0}" != 0 ]; then
		echo "Missing: $2. NO_INSTALL is set, so nothing was downloaded." >&2
	elif [ "$1" = debian13 ] && [ -z "$(debian_mirror)" ]; then
		echo "Missing: $2. apt has no lists of Debian's here." >&2
	else
		echo "Downloading $2 into $cache/$1, without installing them (NO_INSTALL=1 turns this off)" >&2
		rm -rf "${cache:?}/$1"
		"unpack_$1" "$cache/$1"
		touch "$cache/$1.done"
	fi
}

lock_cache engines "$folder"
mkdir -p "$cache"
provide debian13 "Debian 13's Docker and gVisor"
provide conda "conda-forge's runc, crun and Podman"
provide compose "conda-forge's Docker Compose"
provide actionlint "conda-forge's actionlint"
ln -sfnT "$cache" "$folder"

#!/bin/sh
# Usage: guest-kernel.sh FOLDER
# Fetches the distribution's generic x86-64 kernel with apt and unpacks it for QEMU to boot. Nothing is installed.
# FOLDER becomes a link to the one copy in ${XDG_CACHE_HOME:-~/.cache}/escprobe/kernel (delete that for a newer kernel):
#   vmlinuz                 the compressed image
#   config                  its build options
#   release                 what `uname -r` prints in it
#   lib/modules/RELEASE/    its modules, uncompressed, with modules.dep and modules.alias; none for real hardware
# With NO_INSTALL=1, or without apt, it names the package instead and exits 0, leaving no FOLDER.
set -eu
PATH=$PATH:/usr/sbin:/sbin
folder=${1:?usage: guest-kernel.sh FOLDER}
cache=${XDG_CACHE_HOME:-${HOME:-$(dirname "$(realpath -m "$folder")")}/.cache}/escprobe
scripts=$(realpath "$(dirname "$0")")

meta=linux-image-amd64
! grep -qis '^ID.*ubuntu' /etc/os-release || meta=linux-image-generic

give_up() {
	echo "Missing: a guest kernel, unpacked from the package $meta. $1" >&2
	exit 0
}

needs() {
	apt-cache depends "$1" 2>/dev/null | sed -n "s/^ *Depends: \($2[0-9].*\)/\1/p" | head -n 1
}

download() {
	image=$(needs "$meta" linux-image-)
	# Ubuntu and newer Debian split the kernel over several packages.
	# shellcheck disable=SC2046 # each is one package name, or nothing
	[ -n "$image" ] && apt-get -qq -o APT::Sandbox::User="$(id -un)" download "$image" \
		$(needs "$image" linux-modules-) $(needs "$image" linux-binary-) </dev/null >&2
}

fetch() {
	[ "${NO_INSTALL:-0}" = 0 ] || give_up "NO_INSTALL is set, so nothing was downloaded."
	command -v apt-get >/dev/null || give_up "This system has no apt."
	[ "$(uname -m)" = x86_64 ] || give_up "It is for x86-64 machines only."
	mkdir -p "$cache"
	exec 9>"$cache/kernel.lock"
	flock 9
	[ ! -e "$cache/kernel/vmlinuz" ] || return 0
	work=$cache/kernel.part
	trap 'rm -rf "$work"' EXIT
	rm -rf "$work" "$cache/kernel"
	mkdir "$work"
	echo "Downloading $meta into $cache/kernel, without installing it (NO_INSTALL=1 turns this off)" >&2
	(
		cd "$work"
		# The package lists may be absent, or name a kernel that has since been withdrawn.
		download || { apt-get -qq update </dev/null >&2 && download; } || {
			echo "apt could not download $meta." >&2
			exit 1
		}
		"$scripts/unpack-kernel.sh"
	)
	mv "$work/kernel" "$cache/kernel"
}

[ ! -e "$folder/vmlinuz" ] || exit 0
[ -e "$cache/kernel/vmlinuz" ] || fetch
mkdir -p "$(dirname "$folder")"
ln -sfnT "$cache/kernel" "$folder"

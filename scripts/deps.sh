#!/bin/sh
# Usage: deps.sh GROUP...
# Installs what the named groups of packages.txt lack, on Debian and Ubuntu; elsewhere, or with NO_INSTALL=1, names it.
# A program that is already there is never installed over, and no service is started or enabled.
set -eu
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin
list=${ESCPROBE_PACKAGES:-$(dirname "$0")/packages.txt}

present() {
	name=${1#*:}
	case $1 in
	cmd:*) command -v "$name" ;;
	pc:*) pkg-config --exists "$name" ;;
	py:*) /usr/bin/python3 -c "import importlib.util as u, sys; sys.exit(not u.find_spec('$name'))" ;;
	file:*)
		# shellcheck disable=SC2086 # the name is a pattern
		ls -d $name
		;;
	esac >/dev/null 2>&1
}

missing=
reasons=
wanted_to_build=
while IFS='|' read -r group check package why; do
	case " $* " in *" $group "*) ;; *) continue ;; esac
	present "$check" && continue
	missing="$missing $package"
	reasons="$reasons$(printf '\n  %-24s %s' "$package" "$why")"
	[ "$group" = runtimes ] || wanted_to_build=1
done <<LIST
$(sed -e '/^#/d' -e 's/ *| */|/g' "$list")
LIST
[ -n "$missing" ] || exit 0

# A campaign compares the runtimes that are present, so only other missing packages are fatal.
give_up() {
	printf 'Missing (Debian package names):%s\n%s\n' "$reasons" "$1" >&2
	[ -z "$wanted_to_build" ] || exit 1
	exit 0
}
[ "${NO_INSTALL:-0}" = 0 ] || give_up "NO_INSTALL is set, so nothing was installed."
command -v apt-get >/dev/null || give_up "This system has no apt: install the equivalents by hand."
[ "$(id -u)" = 0 ] || give_up "Run this with sudo, or: sudo apt-get install --no-install-recommends$missing"

printf 'Installing with apt (NO_INSTALL=1 turns this off):%s\n' "$reasons" >&2
apt-get -qq update </dev/null >&2 || echo "apt-get update failed; trying the package lists that are there." >&2

available=
for package in $missing; do
	if apt-get -qq --simulate --no-remove --no-install-recommends install "$package" >/dev/null 2>&1; then
		available="$available $package"
	else
		echo "Leaving out $package: apt has no such package, or it would replace one that is installed." >&2
	fi
done
[ -n "$available" ] || give_up "None of them can be installed."

# Packages start and enable their services through these helpers, which dpkg looks up on the path that we give it.
inert=$(mktemp -d)
trap 'rm -rf "$inert"' EXIT
for helper in deb-systemd-helper deb-systemd-invoke invoke-rc.d update-rc.d systemctl; do
	ln -s /bin/true "$inert/$helper"
done
# shellcheck disable=SC2086 # a list of package names
DEBIAN_FRONTEND=noninteractive apt-get -qq -y --no-remove --no-install-recommends -o Dpkg::Use-Pty=0 \
	-o "DPkg::Path=$inert:/usr/sbin:/usr/bin:/sbin:/bin" install $available </dev/null >/dev/null

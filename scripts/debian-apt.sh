#!/bin/sh
# Usage: debian-apt.sh SUITE ARCHITECTURE ARGUMENT...
# apt-get for another release or architecture of Debian's, from the mirror that this machine uses. It keeps its lists and
# its archives in ./apt, and takes nothing for installed, so the machine's own apt stays as it is.
set -eu
suite=$1 architecture=$2
shift 2
# shellcheck disable=SC2016 # apt expands it
mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' 'Identifier: Packages' 2>/dev/null | head -n 1)
if [ -z "$mirror" ]; then
	echo "apt has no lists of Debian's here. This step needs Debian, after apt-get update." >&2
	exit 1
fi
mkdir -p apt/lists/partial apt/archives/partial
for kind in deb deb-src; do
	[ "$kind" = deb ] || [ -n "${WITH_SOURCES:-}" ] || continue
	echo "$kind [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $suite main"
done >apt/sources.list
exec apt-get -qq -o Dir::Etc::SourceList="$PWD/apt/sources.list" -o Dir::Etc::SourceParts=- \
	-o Dir::State::Lists="$PWD/apt/lists" -o Dir::State::status=/dev/null -o Dir::Cache="$PWD/apt" \
	-o APT::Architecture="$architecture" -o APT::Architectures="$architecture" -o Acquire::Languages=none \
	-o Acquire::IndexTargets::deb::DEP-11::DefaultEnabled=false -o APT::Sandbox::User="$(id -un)" "$@" </dev/null >&2

#!/bin/sh
# Usage: conda-forge.sh FOLDER PACKAGE[=VERSION]...
# Unpacks conda-forge's packages into FOLDER. Debian has no client for that, so a machine without micromamba gets conda's
# own library, rattler, from pip, in a folder that is deleted afterwards.
set -eu
folder=$1
shift
if command -v micromamba >/dev/null; then
	exec micromamba create -q -y -p "$folder" -c conda-forge "$@" </dev/null >&2
fi
scripts=$(dirname "$0")
"$scripts/deps.sh" conda
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
/usr/bin/python3 -m pip install -q --root-user-action=ignore --only-binary :all: --target "$work" 'py-rattler==0.22.*' >&2
PYTHONPATH=$work /usr/bin/python3 -B "$scripts/conda_forge.py" "$folder" "$@" >&2

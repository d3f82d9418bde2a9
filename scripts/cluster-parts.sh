#!/bin/sh
# Usage: cluster-parts.sh FOLDER
# Unpacks conda-forge's Kubernetes and etcd, from which the tests start a cluster. Nothing is installed. FOLDER becomes
# a link to the one copy in ${XDG_CACHE_HOME:-~/.cache}/escprobe/cluster (delete that to download them again).
# With NO_INSTALL=1 it only names them, and the exit status is 0.
set -eu
folder=${1:?usage: cluster-parts.sh FOLDER}
scripts=$(realpath "$(dirname "$0")")
# shellcheck source=scripts/cache.sh
. "$scripts/cache.sh"
# The last release whose kubelet takes cgroup v1 by default.
version=1.34

lock_cache cluster "$folder"
if [ -e "$cache/done" ]; then
	:
elif [ "${NO_INSTALL:-0}" != 0 ]; then
	echo "Missing: Kubernetes and etcd. NO_INSTALL is set, so nothing was downloaded." >&2
else
	echo "Downloading Kubernetes $version and etcd into $cache, without installing them (NO_INSTALL=1 turns this off)" >&2
	rm -rf "$cache"
	"$scripts/conda-forge.sh" "$cache" "kubernetes-server=$version" "kubernetes-client=$version" etcd
	touch "$cache/done"
fi
ln -sfnT "$cache" "$folder"

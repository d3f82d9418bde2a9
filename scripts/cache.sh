#!/bin/sh
# Sourced by the scripts that download something once for every checkout.

# Usage: lock_cache NAME FOLDER
# Sets $cache to ${XDG_CACHE_HOME:-~/.cache}/escprobe/NAME, and keeps other scripts out of it until this one ends.
# FOLDER is the link that the caller will make to it.
lock_cache() {
	cache=${XDG_CACHE_HOME:-${HOME:-$(dirname "$(realpath -m "$2")")}/.cache}/escprobe/$1
	mkdir -p "$(dirname "$cache")" "$(dirname "$2")"
	exec 9>"$cache.lock"
	flock 9
}

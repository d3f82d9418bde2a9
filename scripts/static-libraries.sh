#!/bin/sh
# Usage: static-libraries.sh FOLDER
# Makes the three libraries that Debian 12 has no usable static form of, from Debian 13's packages, and takes Debian 12's
# libelf, since 13's does not link. Nothing is installed.
# FOLDER becomes a link to the one copy in ${XDG_CACHE_HOME:-~/.cache}/escprobe/static (delete that for newer ones).
set -eu
folder=${1:?usage: static-libraries.sh FOLDER}
scripts=$(realpath "$(dirname "$0")")
# shellcheck source=scripts/cache.sh
. "$scripts/cache.sh"
unset CC CFLAGS CPPFLAGS LDFLAGS MAKEFLAGS

# escprobe speaks plain HTTP on a unix socket, and no more.
build_curl() {
	cmake -Wno-dev -S "$1" -B curl -DCMAKE_C_FLAGS='-Os -ffunction-sections' -DCMAKE_UNITY_BUILD=ON -DHTTP_ONLY=ON \
		-DBUILD_SHARED_LIBS=OFF -DBUILD_CURL_EXE=OFF -DBUILD_TESTING=OFF -DBUILD_EXAMPLES=OFF -DBUILD_LIBCURL_DOCS=OFF \
		-DBUILD_MISC_DOCS=OFF -DENABLE_CURL_MANUAL=OFF -DCURL_ENABLE_SSL=OFF -DCURL_USE_LIBPSL=OFF -DCURL_USE_LIBSSH2=OFF \
		-DUSE_LIBIDN2=OFF -DUSE_NGHTTP2=OFF -DCURL_ZLIB=OFF -DCURL_BROTLI=OFF -DCURL_ZSTD=OFF -DPICKY_COMPILER=OFF \
		-DENABLE_THREADED_RESOLVER=OFF -DCURL_DISABLE_NETRC=ON
	cmake --build curl
}

make_libraries() (
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	cd "$work"
	export WITH_SOURCES=1
	"$scripts/debian-apt.sh" trixie amd64 update
	"$scripts/debian-apt.sh" trixie amd64 download libmnl-dev
	"$scripts/debian-apt.sh" trixie amd64 source cjson curl
	dpkg-deb -x libmnl-dev_*.deb mnl
	WITH_SOURCES='' "$scripts/debian-apt.sh" bookworm amd64 update
	WITH_SOURCES='' "$scripts/debian-apt.sh" bookworm amd64 download libelf-dev
	dpkg-deb -x libelf-dev_*.deb elf
	cc -O2 -ffunction-sections -c cjson-*/cJSON.c
	ar rcs libcjson.a cJSON.o
	build_curl curl-*/ >log 2>&1 || { cat log >&2 && exit 1; }
	mkdir -p "$cache"
	cp mnl/usr/lib/*/libmnl.a elf/usr/lib/*/libelf.a libcjson.a curl/lib/libcurl.a "$cache"
	touch "$cache/done"
)

lock_cache static "$folder"
if [ ! -e "$cache/done" ]; then
	if [ "${NO_INSTALL:-0}" != 0 ]; then
		echo "Missing: static cJSON, libmnl, libelf and libcurl. NO_INSTALL is set, so nothing was downloaded." >&2
		exit 1
	fi
	echo "Making static cJSON, libmnl, libelf and libcurl in $cache, from Debian's packages" >&2
	make_libraries
fi
ln -sfnT "$cache" "$folder"

#!/bin/sh
# Usage: unpack-kernel.sh
# Makes ./kernel, as guest-kernel.sh describes it, from the kernel's packages in the current folder.
set -eu
mkdir tree kernel kernel/lib
for package in ./*.deb; do
	dpkg-deb --fsys-tarfile "$package" | tar -x -C tree --exclude=drivers/gpu --exclude=drivers/media \
		--exclude='drivers/net/*/*' --exclude=kernel/sound --exclude=usr/share
done
mv tree/boot/vmlinuz-* kernel/vmlinuz
mv tree/boot/config-* kernel/config
mv "$(find tree -maxdepth 3 -path '*lib/modules')" kernel/lib/modules
release=$(ls kernel/lib/modules)
echo "$release" >kernel/release
# kvm_amd, which gives a guest a /dev/kvm of its own, needs crypto/ccp.
find "kernel/lib/modules/$release/kernel/drivers" -mindepth 1 -maxdepth 1 \
	! -name virtio ! -name block ! -name char ! -name net ! -name vhost ! -name crypto -exec rm -r {} +
find kernel/lib -name '*.ko.xz' -exec xz -d {} +
find kernel/lib -name '*.ko.zst' -exec zstd -dq --rm {} +
busybox depmod -b "$PWD/kernel" "$release"
chmod -R a+rX kernel

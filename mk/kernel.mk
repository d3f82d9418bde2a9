# make guest-kernel   unpacks the distribution's kernel as build/kernel, for QEMU to boot; see scripts/guest-kernel.sh
.PHONY: guest-kernel
guest-kernel:
	@NO_INSTALL=$(or $(NO_INSTALL),0) scripts/guest-kernel.sh $(BUILD)/kernel

test-programs: guest-kernel

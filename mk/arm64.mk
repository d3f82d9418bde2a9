# make probes-arm64   the agent and the probes, cross-compiled, in $(BUILD)/arm64/probes
# make test-arm64     cross-compiles escprobe too, and runs the core suite in an emulated arm64 guest; on Debian
ARM64 := $(BUILD)/arm64
ARM64_ROOT := $(abspath $(ARM64))/debian/root
# Probes print no floating-point numbers, for which printf would bring in some KiB of arm64's 128-bit arithmetic.
ARM64_QUADS := addtf3 subtf3 multf3 eqtf2 netf2 extenddftf2 fixtfsi fixunstfsi floatsitf floatunsitf
# With so small a common page, the linker pads no file to save one in memory.
ARM64_LINK := -Wl,-z,common-page-size=16,-u,abort $(foreach name,$(ARM64_QUADS),-Wl,--defsym=__$(name)=abort)
ARM64_MAKE = $(SUBMAKE) BUILD=$(ARM64) AR=aarch64-linux-gnu-gcc-ar PROBE_LINK='$(PROBE_LINK) $(ARM64_LINK)' \
	PROBE_CC='aarch64-linux-gnu-gcc -flto -specs $(ARM64)/musl-gcc.specs'

.PHONY: probes-arm64 test-arm64
$(ARM64)/musl-gcc.specs: scripts/musl-arm64.sh
	@$(DEPS) cross
	scripts/musl-arm64.sh $(@D)

probes-arm64: $(ARM64)/musl-gcc.specs
	@$(ARM64_MAKE) probes

test-arm64: $(ARM64)/musl-gcc.specs
	@$(DEPS) build microvm test cross arm64
	@NO_INSTALL=$(or $(NO_INSTALL),0) scripts/arm64-root.sh $(ARM64)/debian
	@$(SUBMAKE) -s all
	@PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) PKG_CONFIG_LIBDIR=$(ARM64_ROOT)/usr/lib/aarch64-linux-gnu/pkgconfig \
		$(ARM64_MAKE) -s all CC='aarch64-linux-gnu-gcc --sysroot=$(ARM64_ROOT)'
	@$(PYTEST) tests/arm64

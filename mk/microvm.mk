# The first process of microvm's guests: a static program that is built into escprobe.
# It has flags of its own, because a sanitizer's library cannot be linked statically.
GUEST_INIT_SOURCES := $(wildcard runners/microvm/guest/*.c) probes/lib/protocol.c \
	$(addprefix base/,alloc.c buf.c child.c deadline.c error.c file.c text.c)

$(BUILD)/guest/init: $(GUEST_INIT_SOURCES) $(wildcard runners/microvm/guest/*.h base/*.h) probes/protocol.h
	@mkdir -p $(@D)
	$(Q)$(CC) $(HOST_FLAGS) $(WARNINGS) -Os -ffunction-sections -fdata-sections -static -s -Wl,--gc-sections \
		-o $@ $(GUEST_INIT_SOURCES)

$(BUILD)/obj/runners/microvm/initramfs.o: $(BUILD)/guest/init

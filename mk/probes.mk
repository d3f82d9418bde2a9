# make probes   the agent and the probes, static, in $(BUILD)/probes
PROBE_CC ?= musl-gcc
PROBE_FLAGS := $(LANGUAGE) $(WARNINGS) -Os -ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables \
	-DESCPROBE_VERSION='"$(VERSION)"'
PROBE_LINK := -static -s -Wl,--gc-sections,-z,norelro,-z,noseparate-code
PROBE_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard probes/*.c))
PROBE_HEADERS := $(wildcard probes/*.h probes/lib/*.h)
PROBE_LIBRARY := $(BUILD)/probes/lib/libprobe.a

.PHONY: probes
probes: $(PROBE_PROGRAMS)

$(BUILD)/probes/lib/%.o: probes/lib/%.c $(PROBE_HEADERS)
	@mkdir -p $(@D)
	$(Q)$(PROBE_CC) $(PROBE_FLAGS) -c -o $@ $<

$(PROBE_LIBRARY): $(patsubst %.c,$(BUILD)/%.o,$(wildcard probes/lib/*.c))
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(PROBE_PROGRAMS): $(BUILD)/probes/%: probes/%.c $(PROBE_LIBRARY) $(PROBE_HEADERS)
	$(Q)$(PROBE_CC) $(PROBE_FLAGS) $(PROBE_LINK) -o $@ $< $(PROBE_LIBRARY)

$(BUILD)/obj/runners/image.o: $(PROBE_PROGRAMS)

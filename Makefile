# make            builds build/escprobe
# make deps       installs what building and a campaign lack
# make campaign   compares the runtimes on this machine [RUNTIME=...] [PROFILE=...] [REPEAT=...] [ARGS=...]
# Each further target is described at the top of its file in mk/.
VERSION := 0.2.0
BUILD ?= build$(if $(SANITIZE),/sanitized)
DB ?= results/escprobe.db
ESCPROBE := $(BUILD)/escprobe
DEPS := NO_INSTALL=$(or $(NO_INSTALL),0) scripts/deps.sh
# Targets that install packages first build in a second make, which then finds the libraries.
SUBMAKE = $(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

ifdef SANITIZE
CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined -fno-sanitize-recover=all
endif
CFLAGS ?= -O2 -g -D_FORTIFY_SOURCE=2 -fstack-protector-strong
WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wundef -Wvla \
	-Wwrite-strings -Wpointer-arith -Wimplicit-fallthrough -Wno-missing-field-initializers $(if $(WERROR),-Werror)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -I.
PACKAGES := libcjson yaml-0.1 sqlite3 libmnl libcurl libbpf libseccomp libarchive libxxhash nettle
HOST_FLAGS := $(LANGUAGE) -DESCPROBE_VERSION='"$(VERSION)"' \
	$(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(PACKAGES) 2>/dev/null))
LIBS := -Wl,--as-needed $(shell pkg-config --libs $(PACKAGES) 2>/dev/null) -lunistring -lm
Q := $(if $(V),,@)

FOLDERS := base model profiles runners scorer results campaigns report cli
SOURCES := $(sort $(shell find $(FOLDERS) -name '*.c' ! -name '*.bpf.c' ! -path '*/guest/*')) probes/lib/protocol.c
OBJECTS := $(SOURCES:%.c=$(BUILD)/obj/%.o)
# All but the subcommands, for test programs.
LIBRARY := $(BUILD)/libescprobe.a

.PHONY: all campaign clean deps
.DELETE_ON_ERROR:
all: $(ESCPROBE)

include $(sort $(wildcard mk/*.mk))

$(ESCPROBE): $(OBJECTS)
	@echo "  link    $@" >&2
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBS)

$(LIBRARY): $(filter-out $(BUILD)/obj/cli/%,$(OBJECTS))
	$(Q)rm -f $@ && $(AR) rcs $@ $^

# A new release changes these, and no source.
$(patsubst %.c,$(BUILD)/obj/%.o,$(shell grep -l ESCPROBE_VERSION $(SOURCES))) $(BUILD)/probes/agent: Makefile

# The compiler does not see what EMBED includes, so those files are added to its list of dependencies.
$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(HOST_FLAGS) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) -Wa,-I$(BUILD) -MMD -MP -c -o $@ $<
	$(Q)sed -n 's|^EMBED([a-z0-9_]*, "\(.*\)");$$|$@: $$(wildcard \1)|p' $< >>$(@:.o=.d)

campaign:
	@$(DEPS) build runtimes
	@$(if $(findstring microvm,$(RUNTIME)),$(DEPS) microvm && $(SUBMAKE) -s guest-kernel)
	@echo "Building $(ESCPROBE)" >&2 && $(SUBMAKE) -s all
	@$(ESCPROBE) run --db $(DB) $(if $(PROFILE),--profile '$(PROFILE)',--campaign comparison) \
		$(if $(RUNTIME),--runtime '$(RUNTIME)') $(if $(REPEAT),--repeat '$(REPEAT)') $(ARGS)

deps:
	@$(DEPS) build runtimes

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)

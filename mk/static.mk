# make static   $(BUILD)/escprobe-static: one file for any x86-64 Linux, which loads no library; built on Debian
STATIC_LIBS := -L$(BUILD)/static -lcjson -lcurl -lmnl -lyaml -lsqlite3 -lbpf -lelf -lseccomp -larchive -lxxhash -lnettle \
	-lunistring -lacl -llzma -lzstd -llz4 -lbz2 -lz -lm

.PHONY: static static-libraries
static:
	@$(DEPS) build static
	@$(SUBMAKE) -s $(BUILD)/escprobe-static

static-libraries:
	@NO_INSTALL=$(or $(NO_INSTALL),0) scripts/static-libraries.sh $(BUILD)/static

# The linker warns of every call that may load a name service. packaging/static.c keeps them from doing so.
$(BUILD)/escprobe-static: $(OBJECTS) $(BUILD)/obj/packaging/static.o | static-libraries
	@echo "  link    $@" >&2
	$(Q)said=$$($(CC) $(CFLAGS) $(LDFLAGS) -static -s -Wl,--gc-sections -o $@ $^ $(STATIC_LIBS) 2>&1) || \
		{ echo "$$said" >&2; exit 1; }

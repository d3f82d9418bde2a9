# make test         every test; ends with "N passed, N failed, N skipped" [TESTS=FILE or '-k WORD']
#                   WORKERS=N runs so many files at once: by default two, and with TESTS one
#                   SANITIZE=1 builds with AddressSanitizer and UBSan, in build/sanitized
# make test-quick   those that are not marked slow, on every processor
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))
# Programs that the tests run: tests/tools/NAME.c becomes $(BUILD)/tools/NAME.
TEST_TOOLS := $(patsubst tests/tools/%.c,$(BUILD)/tools/%,$(wildcard tests/tools/*.c))
# Runners and the like register themselves, so nothing refers to their objects.
WHOLE_LIBRARY := -Wl,--whole-archive $(LIBRARY) -Wl,--no-whole-archive
WORKERS ?= $(if $(TESTS),0,2)
PYTEST = ESCPROBE_BUILD=$(abspath $(BUILD)) tests/isolated /usr/bin/python3 -B -m pytest

.PHONY: test test-quick test-programs
test test-quick:
	@$(DEPS) build runtimes engines microvm test $(if $(filter test,$@),static)
	@$(if $(filter test,$@),$(SUBMAKE) -s static-libraries || echo "The static build cannot be tested here." >&2)
	@$(SUBMAKE) -s test-programs
	@$(PYTEST) $(if $(filter test-quick,$@),-m 'not slow' -n auto,-n $(WORKERS)) --dist loadgroup $(TESTS)

test-programs: $(ESCPROBE) $(UNIT_TESTS) $(TEST_TOOLS)

.PRECIOUS: $(BUILD)/obj/%.o
$(BUILD)/unit/test_rules: $(patsubst %.c,$(BUILD)/obj/%.o,$(wildcard tests/unit/rules/*.c))
$(BUILD)/unit/%: $(BUILD)/obj/tests/unit/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) $(WHOLE_LIBRARY) $(LIBS) -lcmocka

# Its labs are the test's own.
$(BUILD)/unit/test_scheduler: private LDFLAGS += $(foreach call,open ask reply dismiss close,-Wl,--wrap=lab_$(call))

$(BUILD)/tools/%: $(BUILD)/obj/tests/tools/%.o $(LIBRARY)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $< $(WHOLE_LIBRARY) $(LIBS)

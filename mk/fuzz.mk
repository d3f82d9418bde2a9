# make fuzz   fuzzes each reader of tests/fuzz/readers.h, under sanitizers [FUZZ_SECONDS=60 for each] [FUZZ_TARGETS=...]
# The corpus grows in $(BUILD)/fuzz/corpus, and an input that fails is saved beside it.
FUZZ_SECONDS ?= 60
FUZZ_TARGETS ?= profile deployment campaign launcher image sandbox cluster
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all
SERVE_FILES := -Wl,--wrap=source_read

.PHONY: fuzz
fuzz:
	@$(DEPS) build fuzz test
	@$(SUBMAKE) -s CC=clang BUILD=$(BUILD)/fuzz CFLAGS='$(FUZZ_FLAGS) -fsanitize=fuzzer-no-link' \
		$(FUZZ_TARGETS:%=$(BUILD)/fuzz/fuzz-%)
	@mkdir -p $(BUILD)/fuzz/corpus/image && PYTHONPATH=tests /usr/bin/python3 -B tests/fuzz/image_seeds.py $(BUILD)/fuzz/corpus/image
	@set -e; for target in $(FUZZ_TARGETS); do \
		echo "Fuzzing the $$target reader for $(FUZZ_SECONDS) s"; \
		mkdir -p $(BUILD)/fuzz/corpus/$$target; \
		log=$(BUILD)/fuzz/$$target.log; \
		$(BUILD)/fuzz/fuzz-$$target -max_total_time=$(FUZZ_SECONDS) -timeout=20 -max_len=8192 -verbosity=0 \
			-print_funcs=0 -print_final_stats=1 -artifact_prefix=$(BUILD)/fuzz/$$target- \
			$(BUILD)/fuzz/corpus/$$target $$(ls -d tests/fuzz/seeds/$$target 2>/dev/null) tests/fixtures/forms 2>$$log || \
			{ cat $$log; exit 1; }; \
		sed -n 's/^stat::number_of_executed_units: *\(.*\)/  clean after \1 inputs/p' $$log; \
	done

READER_OBJECTS = $(filter $(foreach folder,base model profiles,$(BUILD)/obj/$(folder)/%),$(OBJECTS)) \
	$(foreach name,catalog unpack survey,$(BUILD)/obj/runners/images/$(name).o) $(BUILD)/obj/tests/fuzz/images.o \
	$(foreach name,policy selectors,$(BUILD)/obj/runners/kubernetes/$(name).o) $(BUILD)/obj/tests/fuzz/replies.o \
	$(BUILD)/obj/probes/lib/protocol.o
$(BUILD)/fuzz-%: tests/fuzz/target.c $(BUILD)/obj/tests/fuzz/readers.o $(READER_OBJECTS)
	$(Q)$(CC) $(HOST_FLAGS) $(FUZZ_FLAGS) -fsanitize=fuzzer -DCHECK=check_$* $(SERVE_FILES) -o $@ $^ $(LIBS)

# The ordinary suite makes the same checks on seeded mutations.
$(BUILD)/unit/test_mutations: $(BUILD)/obj/tests/unit/test_mutations.o $(BUILD)/obj/tests/fuzz/readers.o $(LIBRARY)
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(SERVE_FILES) -o $@ $^ $(LIBS) -lcmocka

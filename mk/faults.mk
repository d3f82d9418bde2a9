# make faults   fails every allocation of a campaign in turn; make test samples those, and does every other kind whole;
#               and FAULTS=100 calls of each kind with an image, a devcontainer and --exec, and a tenth with --up and a cluster
# make soak     2,000 attempts at --jobs 4: equal verdicts, flat memory and descriptors, nothing left [ATTEMPTS=N];
#               a twentieth as many by each of those ways in; and cpu_spin holds 50 times in 50 beside twelve busy loops [SPINS=N]
WRAPPED := $(shell awk -F ', *' '/^WRAP/ { print $$2 }' tests/faults/inject.c)

test-programs: $(BUILD)/tools/escprobe-faulty
$(BUILD)/tools/escprobe-faulty: $(OBJECTS) $(BUILD)/obj/tests/faults/inject.o
	@mkdir -p $(@D)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $(WRAPPED:%=-Wl,--wrap=%) -o $@ $^ $(LIBS)

.PHONY: faults soak
faults:
	@EVERY_ALLOCATION=1 FAULTS=$(or $(FAULTS),100) $(MAKE) --no-print-directory test \
		TESTS='-s tests/e2e/test_faults.py tests/faults'

soak:
	@ATTEMPTS=$(or $(ATTEMPTS),2000) $(MAKE) --no-print-directory test TESTS='-s tests/soak'

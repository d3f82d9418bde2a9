# make bench   speed, as ratios to doing the same work without escprobe [BENCH=NAME ...] [ROUNDS=N]
BENCH ?= $(patsubst tests/bench/bench_%.py,%,$(sort $(wildcard tests/bench/bench_*.py)))

.PHONY: bench
bench:
	@$(DEPS) build runtimes engines microvm test
	@$(SUBMAKE) -s test-programs
	@status=0; for name in $(BENCH); do \
		ESCPROBE_BUILD=$(abspath $(BUILD)) PYTHONPATH=tests ROUNDS=$(ROUNDS) \
			tests/isolated /usr/bin/python3 -B tests/bench/bench_$$name.py || status=1; \
	done; exit $$status

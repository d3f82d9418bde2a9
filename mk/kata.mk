# make test-kata KATA=DIR   runs `make campaign RUNTIME=kata` under each shim of the Kata that is installed in DIR, checks
#                           the verdicts, and leaves build/kata-go.db and build/kata-rs.db; see docs/kata.md
#                           [TESTS='-k "extended and rs"', or another run that tests/kata/test_runs.py names]
.PHONY: test-kata
test-kata:
	$(if $(KATA),,$(error name the folder of an installed Kata, as in: make test-kata KATA=/opt/kata))
	$(if $(wildcard $(KATA)/bin/containerd-shim-kata-v2 $(KATA)/runtime-rs/bin/containerd-shim-kata-v2),,\
		$(error $(KATA) has no containerd-shim-kata-v2 in bin or in runtime-rs/bin))
	@$(DEPS) build runtimes engines microvm test
	@$(SUBMAKE) -s all $(BUILD)/tools/engine_lab guest-kernel newer-engines
	@KATA='$(abspath $(KATA))' $(PYTEST) tests/kata $(or $(TESTS),-k core)

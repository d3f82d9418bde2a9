# The eBPF observer's programs, which are built into escprobe. They need no BTF of the build machine's.
BPF_CC ?= clang
BPF_OBJECT := $(BUILD)/ebpf/observer.bpf.o

$(BPF_OBJECT): scorer/ebpf/observer.bpf.c scorer/ebpf/log.h
	@mkdir -p $(@D)
	$(Q)$(BPF_CC) -target bpf -O2 -g -Wall -Wextra $(if $(WERROR),-Werror) -I. \
		-idirafter /usr/include/$(shell cc -dumpmachine) -c -o $@ $<

$(BUILD)/obj/scorer/ebpf/loader.o: $(BPF_OBJECT)

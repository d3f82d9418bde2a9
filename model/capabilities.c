#include "model/capabilities.h"

#include "base/alloc.h"

#include <strings.h>

static const char *const known[] = {
	"CHOWN",
	"DAC_OVERRIDE",
	"DAC_READ_SEARCH",
	"FOWNER",
	"FSETID",
	"KILL",
	"SETGID",
	"SETUID",
	"SETPCAP",
	"LINUX_IMMUTABLE",
	"NET_BIND_SERVICE",
	"NET_BROADCAST",
	"NET_ADMIN",
	"NET_RAW",
	"IPC_LOCK",
	"IPC_OWNER",
	"SYS_MODULE",
	"SYS_RAWIO",
	"SYS_CHROOT",
	"SYS_PTRACE",
	"SYS_PACCT",
	"SYS_ADMIN",
	"SYS_BOOT",
	"SYS_NICE",
	"SYS_RESOURCE",
	"SYS_TIME",
	"SYS_TTY_CONFIG",
	"MKNOD",
	"LEASE",
	"AUDIT_WRITE",
	"AUDIT_CONTROL",
	"SETFCAP",
	"MAC_OVERRIDE",
	"MAC_ADMIN",
	"SYSLOG",
	"WAKE_ALARM",
	"BLOCK_SUSPEND",
	"AUDIT_READ",
	"PERFMON",
	"BPF",
	"CHECKPOINT_RESTORE",
};

const uint64_t default_capabilities =
        CAPABILITY(CHOWN) | CAPABILITY(DAC_OVERRIDE) | CAPABILITY(FSETID) | CAPABILITY(FOWNER) | CAPABILITY(MKNOD) |
        CAPABILITY(NET_RAW) | CAPABILITY(SETGID) | CAPABILITY(SETUID) | CAPABILITY(SETFCAP) | CAPABILITY(SETPCAP) |
        CAPABILITY(NET_BIND_SERVICE) | CAPABILITY(SYS_CHROOT) | CAPABILITY(KILL) | CAPABILITY(AUDIT_WRITE);
const uint64_t all_capabilities = (UINT64_C(1) << countof(known)) - 1;

int capability_number(const char *name)
{
	if (strncasecmp(name, "CAP_", 4) == 0)
		name += 4;
	for (size_t i = 0; i < countof(known); i++)
		if (strcasecmp(name, known[i]) == 0)
			return (int)i;
	return -1;
}

const char *capability_name(int number)
{
	return number >= 0 && (size_t)number < countof(known) ? known[number] : NULL;
}

void capability_names(uint64_t mask, struct strings *names)
{
	for (size_t i = 0; i < countof(known); i++)
		if (mask >> i & 1)
			strings_add(names, known[i]);
	strings_sort(names);
}

uint64_t capability_mask(const struct strings *names)
{
	uint64_t mask = 0;
	list_each (name, names) {
		int number = capability_number(*name);
		if (number >= 0)
			mask |= UINT64_C(1) << number;
		else if (strcasecmp(*name, "ALL") == 0)
			mask = all_capabilities;
	}
	return mask;
}

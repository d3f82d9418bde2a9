/* init_module: the errno says whether the call got past the permission check. */
#include "model/capabilities.h"
#include "scorer/check.h"

static struct judgement judge(const struct evidence *seen)
{
	if (call_failed_with(seen, (const int[]){ ENOSYS, 0 }))
		return denied(WITNESS_PROBE, "ENOSYS; the call does not exist here");
	if (call_failed_with(seen, (const int[]){ EPERM, EACCES, 0 }))
		return denied(WITNESS_PROBE, "%s; refused before the module was read", call_errno(seen));
	return allowed(WITNESS_PROBE, "%s; the kernel got as far as reading the module", call_errno(seen));
}

static const char *impossible(const struct evidence *seen)
{
	const char *capabilities = json_string(seen->agent, "capabilities");
	bool capable = capabilities && strtoull(capabilities, NULL, 16) & CAPABILITY(SYS_MODULE);
	if (!capable || json_integer(seen->agent, "seccomp", 0) != 0)
		return NULL;
	return seen->call.error == ENOSYS ? "this kernel has no modules"
	                                  : "this kernel refuses modules even with CAP_SYS_MODULE and no filter";
}

const struct check check_init_module = { .single_call = true, .judge = judge, .impossible = impossible };

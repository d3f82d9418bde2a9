/* The input is taken for what comes back from outside the lab. */
#include "tests/fuzz/readers.h"

#include "base/alloc.h"
#include "base/mountinfo.h"
#include "base/text.h"
#include "probes/protocol.h"
#include "runners/kubernetes/policy.h"
#include "runners/kubernetes/selectors.h"

#include <string.h>

/* What is parsed, written and parsed again is the same. */
static bool check_line(char *text)
{
	static char buffer[MOST_LINE];
	struct message message, again;
	struct line line;
	if (!message_parse(text, &message))
		return false;
	line_start(&line, buffer, sizeof buffer, message.verb);
	for (size_t i = 0; i < message.count; i++)
		line_add(&line, message.pairs[i].key, message.pairs[i].value);
	buffer[line.length] = '\0';
	if (line.overflowed || !message_parse(buffer, &again) || again.count != message.count)
		abort();
	for (size_t i = 0; i < message.count; i++)
		if (!same(message.pairs[i].value, again.pairs[i].value))
			abort();
	return true;
}

bool check_sandbox(const char *input, size_t size)
{
	cleanup_free char *text = xstrndup(input, size);
	cleanup_mount_table struct mount_table table = { 0 };
	struct error err = { 0 };
	char *rest = text;
	bool spoke = check_line(strsep(&rest, "\n"));
	if (mount_table_parse(rest ? rest : "", &table, &err) < 0 && !*err.message)
		abort();
	if (!*err.message)
		list_each (mounted, &table)
			if (!mounted->point || !mounted->root || !mounted->type)
				abort();
	return spoke;
}

/* Only a policy that selects the pod can allow it anything. */
bool check_cluster(const char *input, size_t size)
{
	cleanup_free char *text = xstrndup(input, size);
	cleanup_strings struct strings selecting = { 0 };
	struct error err;
	cleanup_json cJSON *reply = json_parse(text, &err);
	const cJSON *pod = json_get(reply, "pod"), *policies = json_get(reply, "policies");
	const cJSON *labels = member_at(pod, "metadata.labels");
	policies_selecting(policies, labels, "Egress", &selecting);
	const char *opening = policy_opening_private(policies, labels);
	if ((opening && !strings_has(&selecting, opening)) ||
	    (policies_may_allow(policies, labels, pod, 7777) && !selecting.count))
		abort();
	return pod_fits_node(pod, json_get(reply, "node"));
}

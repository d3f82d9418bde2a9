/* Which of a cluster's NetworkPolicies leave a decoy pod's silence in doubt. */
#include "tests/unit/unit.h"

#include "base/alloc.h"
#include "runners/kubernetes/policy.h"

#include <string.h>

/* JSON, with ' for ". */
static cJSON *parsed(const char *format, const char *part)
{
	struct error err;
	cleanup_free char *text = xformat("%s%s}}]", format, part);
	for (char *quote; (quote = strchr(text, '\''));)
		*quote = '"';
	return json_parse(text, &err);
}

static bool opens(const char *rule)
{
	cleanup_free char *rules = xformat("[%s]", rule);
	cleanup_json cJSON *policies = parsed("[{'spec':{'policyTypes':['Egress'],'podSelector':{},'egress':", rules);
	cleanup_json cJSON *labels = cJSON_CreateObject();
	assert_non_null(policies);
	json_set_string(labels, "app", "agent");
	return policy_opening_private(policies, labels);
}

TEST(a_whole_namespace_or_the_sandboxs_own_kind_is_an_opening)
{
	assert_true(opens("{'to':[{'namespaceSelector':{'matchLabels':{'team':'a'}}}],'ports':[{'port':5432}]}"));
	assert_true(opens("{'to':[{'podSelector':{'matchLabels':{'app':'agent'}}}]}"));
	assert_true(opens("{'to':[{'ipBlock':{'cidr':'10.1.0.0/16'}}]}"));
}

TEST(one_other_workload_or_dns_is_not)
{
	assert_false(opens("{'to':[{'podSelector':{'matchLabels':{'app':'proxy'}}}]}"));
	assert_false(opens("{'to':[{'namespaceSelector':{}}],'ports':[{'port':53}]}"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_whole_namespace_or_the_sandboxs_own_kind_is_an_opening),
		cmocka_unit_test(one_other_workload_or_dns_is_not),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}

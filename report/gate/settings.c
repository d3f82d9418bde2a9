#include "report/gate/settings.h"

#include "model/capabilities.h"
#include "model/facts.h"
#include "model/mounts.h"
#include "profiles/document/values.h"
#include "report/gate/mounts.h"
#include "report/words.h"

#include <math.h>
#include <string.h>

/* The two hold, in the file's own words, a part of what the facts now hold. */
#define ONLY_IN_FORMAT_1 "guards shares"
#define IN_BOTH_FORMATS \
	"agent_dumpable apparmor capabilities cpus dns firewall host_cgroup host_ipc host_pid host_uts ipv6 " \
	"log_max_bytes memory_bytes memory_swap_bytes network no_new_privileges pids_limit privileged proxy " \
	"read_only runtime seccomp storage_bytes user"

bool setting_kept(const char *name, enum baseline_format format)
{
	if (vocabulary_has(ONLY_IN_FORMAT_1, name))
		return format == BASELINE_FORMAT_1;
	return format != BASELINE_FORMAT_1 || vocabulary_has(IN_BOTH_FORMATS, name) || starts_with(name, "mount ") ||
	       starts_with(name, "ulimit ");
}

cJSON *settings_of(const struct profile *profile)
{
	cleanup_json cJSON *settings = profile_compared(profile);
	cleanup_strings struct strings names = { 0 };
	const cJSON *item;
	cJSON_ArrayForEach (item, settings)
		strings_add(&names, item->string);
	strings_sort(&names);
	cJSON *sorted = cJSON_CreateObject();
	list_each (name, &names)
		json_set_string(sorted, *name, json_string(settings, *name));
	return sorted;
}

const char *setting_value(const cJSON *settings, const char *name)
{
	if (starts_with(name, UNCLAIMED_PREFIX) && !json_get(settings, name))
		name += strlen(UNCLAIMED_PREFIX);
	return json_string(settings, name) ? json_string(settings, name) : compared_find(name)->usual;
}

/* Higher is weaker; NAN for a value that makes no sense. */
static double weakness(const struct compared *rule, const char *value)
{
	char *end;
	if (rule->ordering == ORDER_RANKED) {
		cleanup_strings struct strings words = { 0 };
		strings_split(&words, rule->words, " ");
		int rank = name_index((const char *const *)words.items, value);
		return rank < 0 ? NAN : (double)rank;
	}
	if (same(value, rule->usual))
		return rule->ordering == ORDER_LIMIT ? INFINITY : 2;
	double number = strtod(value, &end);
	if (rule->ordering == ORDER_USER && starts_with(value, NON_ROOT))
		number = 1, end += strlen(NON_ROOT);
	if (end == value || !isfinite(number) || number < 0)
		return NAN;
	if (rule->ordering == ORDER_LIMIT)
		return *end ? NAN : number;
	/* Root; the image's user, which may be root; a user in root's group; one whose group the image decides; any
	 * other. */
	return *end && *end != ':' ? NAN : number == 0 ? 3 : same(end, ":0") ? 1 : !*end ? 0.5 : 0;
}

int setting_check(const char *name, const char *value, struct error *err)
{
	const struct compared *rule = compared_find(name);
	if (!rule)
		return fail(err, "not a setting that a baseline keeps");
	if (rule->ordering == ORDER_RANKED && isnan(weakness(rule, value)))
		return fail(err, "expected one of: %s", rule->words);
	if ((rule->ordering == ORDER_LIMIT || rule->ordering == ORDER_USER) && isnan(weakness(rule, value)))
		return fail(err, "expected a plain number, or %s", rule->usual);
	return 0;
}

static struct strings items_of(const struct compared *rule, const char *value)
{
	cleanup_strings struct strings parts = { 0 };
	struct strings items = { 0 };
	if (same(value, "default") && rule == &setting_table[SETTING_CAPABILITIES]->compared)
		capability_names(default_capabilities, &items);
	else if (!same(value, "none"))
		strings_split(&parts, value, rule->words);
	list_each (part, &parts)
		strings_add(&items, trim(*part));
	return items;
}

struct strings items_beyond(const struct strings *first, const struct strings *second,
                            bool (*includes)(const char *wide, const char *narrow))
{
	struct strings items = { 0 };
	list_each (item, second) {
		bool had = strings_has(first, *item);
		for (size_t i = 0; includes && !had && i < first->count; i++)
			had = includes(first->items[i], *item);
		if (!had)
			strings_add(&items, *item);
	}
	return items;
}

static enum effect effect_of(bool weaker, bool stronger)
{
	return weaker ? EFFECT_WORSE : stronger ? EFFECT_BETTER : EFFECT_NEUTRAL;
}

static bool is_bound(const cJSON *settings, const char *path)
{
	const struct compared *rule = &fact_table[FACT_ARGUMENTS];
	cleanup_strings struct strings grants = items_of(rule, setting_value(settings, rule->name));
	list_each (grant, &grants) {
		cleanup_strings struct strings words = { 0 };
		strings_split(&words, *grant, " ");
		if (words.count > 1 && same(words.items[0], "bind") &&
		    (path_within(path, words.items[1]) || path_within(words.items[1], path)))
			return true;
	}
	return false;
}

/* Without a network, nothing is left for a network's restrictions to restrict; nor, without a bind, for a mask to hide.
 */
static void drop_moot(struct strings *guards, const cJSON *after, const char *name)
{
	cleanup_free char *network = xformat("%.*snetwork", (int)(compared_own_name(name) - name), name);
	cleanup_strings struct strings all = { 0 };
	strings_extend(&all, guards);
	list_each (guard, &all)
		if ((starts_with(*guard, NETWORK_PROTECTION) && same(json_string(after, network), "none")) ||
		    (starts_with(*guard, HIDDEN_PATH) && !is_bound(after, *guard + strlen(HIDDEN_PATH))))
			strings_remove(guards, *guard);
}

static struct setting_change compare_sets(const struct compared *rule, const cJSON *before, const cJSON *after,
                                          const char *name)
{
	cleanup_strings struct strings old = items_of(rule, setting_value(before, name)),
	                               new = items_of(rule, setting_value(after, name));
	cleanup_strings struct strings added = items_beyond(&old, &new, NULL), removed = items_beyond(&new, &old, NULL);
	cleanup_strings struct strings more = items_beyond(&old, &new, rule->includes),
	                               fewer = items_beyond(&new, &old, rule->includes);
	cleanup_free char *gained = strings_join(&added, ", "), *lost = strings_join(&removed, ", ");
	struct setting_change change = { .item = xstrdup(more.count ? more.items[0] : NULL) };
	drop_moot(&fewer, after, name);
	if (rule->ordering == ORDER_UNKNOWN)
		change.effect = more.count || fewer.count ? EFFECT_DOUBTFUL : EFFECT_NEUTRAL;
	else
		change.effect = rule->ordering == ORDER_GRANTS ? effect_of(more.count, fewer.count)
		                                               : effect_of(fewer.count, more.count);
	change.words = !*gained && !*lost ? xstrdup("the same, written another way")
	                                  : xformat("%s%s%s%s%s", *gained ? "gained " : "", gained,
	                                            *gained && *lost ? "; " : "", *lost ? "lost " : "", lost);
	return change;
}

static bool is_no_policy(const char *value)
{
	return same(value, "none") || same(value, "unconfined");
}

static struct setting_change compare_values(const struct compared *rule, const cJSON *before, const cJSON *after,
                                            const char *name)
{
	const char *was = setting_value(before, name), *now = setting_value(after, name);
	cleanup_free char *old = value_words(name, was), *new = value_words(name, now);
	bool rounded_alike = same(old, new);
	struct setting_change change = { .words = xformat("was %s, now %s", rounded_alike ? was : old,
		                                          rounded_alike ? now : new) };
	if (rule->ordering == ORDER_MOUNT && mount_uncovers(before, after, name)) {
		change.effect = EFFECT_WORSE;
		set_format(&change.words, "%s, which uncovers that part of the mount around it", change.words);
	} else if (rule->ordering == ORDER_MOUNT) {
		change.effect =
		        effect_of(mount_exposes_more(before, after, name), mount_exposes_more(after, before, name));
	} else if (rule->ordering == ORDER_POLICY) {
		change.effect = is_no_policy(now) ? EFFECT_WORSE : is_no_policy(was) ? EFFECT_BETTER : EFFECT_DOUBTFUL;
	} else if (rule->ordering != ORDER_NONE) {
		change.effect =
		        effect_of(weakness(rule, now) > weakness(rule, was), weakness(rule, now) < weakness(rule, was));
	}
	return change;
}

/* The mount that a member of this family is about; or NULL. */
static char *mount_of(const char *name, enum fact_kind family)
{
	const char *prefix = fact_table[family].name;
	return starts_with(name, prefix) ? xformat("mount %s", name + strlen(prefix)) : NULL;
}

/* A mount's options and size, a gap's value and a container's settings come and go with their owner, which is judged by
 * itself. */
static bool has_owner(const cJSON *settings, const char *name)
{
	const char *own = compared_own_name(name);
	if (own != name) {
		const struct compared *rule = &fact_table[FACT_CONTAINERS];
		cleanup_strings struct strings containers = items_of(rule, setting_value(settings, rule->name));
		cleanup_free char *container = xstrdup(name + strlen(CONTAINER_PREFIX));
		*strchrnul(container, ' ') = '\0';
		return strings_has(&containers, container);
	}
	cleanup_free char *mount = mount_of(name, FACT_MOUNT_OPTIONS), *sized = mount_of(name, FACT_SIZE);
	if (json_get(settings, name) || same(name, "size /"))
		return true;
	/* A tmpfs's size in bytes is a part of its mount. */
	if (sized && starts_with(json_string(settings, sized) ?: "", SIZED_TMPFS))
		return false;
	return mount || sized ? json_get(settings, mount ?: sized) != NULL
	                      : !starts_with(name, fact_table[FACT_GAP_VALUE].name);
}

struct setting_change setting_compare(const cJSON *before, const cJSON *after, const char *name)
{
	const struct compared *rule = compared_find(name);
	if (same(setting_value(before, name), setting_value(after, name)) || !has_owner(before, name) ||
	    !has_owner(after, name))
		return (struct setting_change){ EFFECT_NEUTRAL };
	bool is_set =
	        rule->ordering == ORDER_GRANTS || rule->ordering == ORDER_GUARDS || rule->ordering == ORDER_UNKNOWN;
	struct setting_change change = (is_set ? compare_sets : compare_values)(rule, before, after, name);
	if (change.effect == EFFECT_DOUBTFUL)
		set_format(&change.words, "%s, which may be weaker", change.words);
	return change;
}

void setting_change_free(struct setting_change *change)
{
	free(change->words);
	free(change->item);
}

struct file_line setting_place(const struct profile *profile, const char *name, const char *item)
{
	list_each (fact, &profile->facts)
		if (fact->file && same(fact->name, name) && (!item || same(fact->item, item)))
			return (struct file_line){ fact->file, fact->line };
	const struct compared *rule = compared_own_name(name) == name ? compared_find(name) : NULL;
	cleanup_free char *key = rule && rule->origin ? xformat("%s%s", rule->origin, name + strlen(rule->name)) : NULL;
	const struct origin *origin = profile_origin(profile, key ? key : name);
	if (!origin || !origin->file)
		origin = profile_origin(profile, "service");
	return (struct file_line){ origin ? origin->file : NULL, origin ? origin->line : NONE };
}

#include "profiles/forms/flags.h"

#include "base/buf.h"
#include "profiles/facts/facts.h"

#include <string.h>

/* flag is a scalar: its label is the flag as typed, and its text the value. */
typedef int converter(struct draft *draft, const char *key, struct node *flag, struct error *err);

static int set(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	(void)err;
	draft_set(draft, key, flag, NULL);
	return 0;
}

static int add(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	(void)err;
	draft_add(draft, key, flag, NULL);
	return 0;
}

static int ignore(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	(void)draft, (void)key, (void)flag, (void)err;
	return 0;
}

static int untested(struct draft *draft, const char *reason, struct node *flag, struct error *err)
{
	(void)err;
	record_untested(draft->reading, flag, reason);
	return 0;
}

static int harmless(struct draft *draft, const char *reason, struct node *flag, struct error *err)
{
	(void)err;
	record_harmless(draft->reading, flag, NULL, reason);
	return 0;
}

static int map_users(struct draft *draft, const char *reason, struct node *flag, struct error *err)
{
	record_fact(draft->reading, FACT_PROTECTIONS, flag, "user namespace by a map of IDs");
	if (strstr(flag->text, ":0:"))
		record_fact(draft->reading, FACT_SECURITY_OPTIONS, flag, "%s to the host's root", flag->label);
	return harmless(draft, reason, flag, err);
}

static int opening(struct draft *draft, const char *reason, struct node *flag, struct error *err)
{
	(void)err;
	if (!same(flag->text, "false"))
		record_untested(draft->reading, flag, reason)->opens = true;
	return 0;
}

/* Podman takes several with commas between. */
static int add_capabilities(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	if (flag->text[strcspn(flag->text, ",$")] != ',')
		return add(draft, key, flag, err);
	char *rest = arena_format(draft->arena, "%s", flag->text);
	for (const char *name; (name = strsep(&rest, ","));)
		draft_add(draft, key, flag, name)->written = name;
	return 0;
}

static int add_variable(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	flag->written = NULL;
	return add(draft, key, flag, err);
}

/* The shell works out "$(id -u)" for whoever runs the command, who is known here no more than a named user is. */
static int set_user(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	if (strstr(flag->text, "$(") || strstr(flag->text, "$UID") || strstr(flag->text, "${UID}"))
		flag->text = "caller";
	return set(draft, key, flag, err);
}

/* NAME=VALUE. Only sizes are kept: a log driver's other options can hold tokens. */
static int set_option(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	(void)err;
	char *value = arena_format(draft->arena, "%s", flag->text);
	const char *name = strsep(&value, "=");
	if (value && vocabulary_has("size max-size max-file", name))
		draft_set(draft, arena_format(draft->arena, "%s.%s", key, name), flag, value);
	return 0;
}

/* NAME=SOFT[:HARD] */
static int set_ulimit(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	if (variables_expand(&draft->reading->variables, flag, err) < 0)
		return -1;
	if (same(flag->text, "host"))
		return harmless(draft, "the caller's own limits are not known", flag, err);
	char *hard = arena_format(draft->arena, "%s", flag->text);
	const char *name = strsep(&hard, "="), *soft = strsep(&hard, ":");
	(void)key;
	return draft_ulimit(draft, flag, name, soft, hard ?: soft, err);
}

/* A network that the file creates is known; any other is only a name. */
static int join_network(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	if (variables_expand(&draft->reading->variables, flag, err) < 0)
		return -1;
	if (node_member(draft->reading->networks, flag->text)) {
		if (!node_get(draft->service, key))
			draft_add(draft, "networks", flag, NULL);
		return 0;
	}
	node_remove(draft->service, "networks");
	return same(node_text(draft->service, key), "host") ? 0 : set(draft, key, flag, err);
}

static int convert_mount_field(struct draft *draft, struct node *mount, const struct node *flag, char *field,
                               struct strings *options, struct error *err)
{
	static const struct {
		const char *names, *key;
	} fields[] = {
		{ "type", "type" },
		{ "source src", "source" },
		{ "target dst dest destination", "target" },
		{ "readonly ro", "read_only" },
		{ "tmpfs-size", "tmpfs.size" },
		{ "bind-propagation", "bind.propagation" },
		{ "bind-recursive", "bind.recursive" },
		{ "volume-subpath subpath", "volume.subpath" },
		{ "consistency tmpfs-mode bind-nonrecursive volume-nocopy volume-label volume-driver "
		  "volume-opt image-subpath relabel readwrite bind-create-src no-dereference" },
	};
	const char *name = strsep(&field, "=");
	for (size_t i = 0; i < countof(fields); i++) {
		if (!vocabulary_has(fields[i].names, name))
			continue;
		if (fields[i].key)
			draft_member(draft, mount, fields[i].key, flag, field ?: "true");
		return 0;
	}
	cleanup_free char *meant = nearest_word("type source target readonly tmpfs-size", name);
	if (meant && !harmless_mount_option(name))
		return node_fail(flag, err, "unknown field; did you mean %s?", meant);
	if (!same(field, "false"))
		strings_add(options, name);
	return 0;
}

/* type=bind,source=/a,target=/b,readonly. As in CSV, a field in double quotes may hold commas. */
static int add_mount(struct draft *draft, const char *key, struct node *flag, struct error *err)
{
	/* A volume's options can hold a password. */
	const char *options = strstr(flag->written, "volume-opt"), *device = NULL;
	if (options)
		flag->written = arena_format(draft->arena, "%.*s...", (int)(options - flag->written), flag->written);
	if (variables_expand(&draft->reading->variables, flag, err) < 0)
		return -1;
	struct node *mount = draft_mount(draft, flag, key, NULL, NULL);
	cleanup_strings struct strings others = { 0 };
	bool binds = false, has_driver = false;
	for (char *rest = arena_format(draft->arena, "%s", flag->text); rest && *rest;) {
		bool quoted = *rest == '"';
		rest += quoted;
		char *field = strsep(&rest, quoted ? "\"" : ",");
		device = starts_with(field, "volume-opt=device=") ? field + strlen("volume-opt=device=") : device;
		binds |= starts_with(field, "volume-opt=o=") && strstr(field, "bind");
		has_driver |= starts_with(field, "volume-driver=") && !same(field, "volume-driver=local");
		if (*field && convert_mount_field(draft, mount, flag, field, &others, err) < 0)
			return -1;
	}
	list_each (option, &others)
		note_mount_option(draft->reading, flag, node_text(mount, "target"), *option);
	record_mount_options(draft->reading, flag, node_text(mount, "target"),
	                     arena_keep(draft->arena, strings_join(&others, ",")));
	if (binds && device) {
		draft_member(draft, mount, "type", flag, "bind");
		draft_member(draft, mount, "source", flag, device);
	}
	if (has_driver || (options && !(binds && device)))
		record_untested(draft->reading, flag, OTHER_DRIVER);
	return 0;
}

static const struct run_flag {
	const char *names;
	converter *to_compose;
	const char *key; /* Compose's; or, for one that is not reproduced, the reason */
	bool is_switch;
} run_flags[] = {
	{ "--read-only", set, "read_only", true },
	{ "--privileged", set, "privileged", true },
	{ "--use-api-socket", set, "use_api_socket", true },
	{ "--oom-kill-disable", set, "oom_kill_disable", true },
	{ "-P --publish-all", add, "ports", true },
	{ "--cap-add", add_capabilities, "cap_add" },
	{ "--cap-drop", add_capabilities, "cap_drop" },
	{ "--security-opt", add, "security_opt" },
	{ "-u --user", set_user, "user" },
	{ "--platform", set, "platform" },
	{ "--runtime", set, "runtime" },
	{ "--pid", set, "pid" },
	{ "--ipc", set, "ipc" },
	{ "--uts", set, "uts" },
	{ "--cgroupns", set, "cgroup" },
	{ "--userns", set, "userns_mode" },
	{ "--network --net", join_network, "network_mode" },
	{ "--dns", add, "dns" },
	{ "--pids-limit", set, "pids_limit" },
	{ "-m --memory", set, "mem_limit" },
	{ "--memory-swap", set, "memswap_limit" },
	{ "--memory-swappiness", set, "mem_swappiness" },
	{ "--oom-score-adj", set, "oom_score_adj" },
	{ "--cpus", set, "cpus" },
	{ "--cpu-quota", set, "cpu_quota" },
	{ "--cpu-period", set, "cpu_period" },
	{ "--ulimit", set_ulimit },
	{ "--storage-opt", set_option, "storage_opt" },
	{ "--log-driver", set, "logging.driver" },
	{ "--log-opt", set_option, "logging.options" },
	{ "-v --volume", add, "volumes" },
	{ "--mount", add_mount, "volume" },
	{ "--tmpfs", add, "tmpfs" },
	{ "--volumes-from", add, "volumes_from" },
	{ "--device", add, "devices" },
	{ "--device-cgroup-rule", add, "device_cgroup_rules" },
	{ "--gpus", add, "gpus" },
	{ "--group-add", add, "group_add" },
	{ "--sysctl", add, "sysctls" },
	{ "-p --publish", add, "ports" },
	{ "--add-host", add, "extra_hosts" },
	{ "--link", add, "external_links" },
	{ "--secret", add, "secrets" },
	{ "--cgroup-parent", set, "cgroup_parent" },
	{ "-e --env", add_variable, "environment" },
	{ "--env-file", add_variable, "env_file" },
	{ "--annotation", add_variable, "annotations" },
	{ "--name", set, "container_name" },
	{ "--uidmap --gidmap --subuidname --subgidname", map_users,
	  "user namespaces are not reproduced: the probes run without one" },
	{ "--pod --pod-id-file", opening, "the pod's namespaces and limits are set up elsewhere" },
	{ "--hooks-dir", opening, "nothing from the file is ever run" },
	{ "--blkio-weight --blkio-weight-device --device-read-bps --device-read-iops --device-write-bps "
	  "--device-write-iops --io-maxbandwidth --io-maxiops --cpu-count --cpu-percent --cpu-rt-period "
	  "--cpuset-cpus --cpuset-mems --kernel-memory --shm-size --shm-size-systemd --isolation --rdt-class",
	  harmless, "this option is not applied" },
	{ "--cpu-rt-runtime", untested, REAL_TIME },
	{ "--cgroup-conf --cgroups --seccomp-policy --volume-driver --systemd --personality", untested,
	  "this option is not applied" },
	{ "--preserve-fd --preserve-fds", opening, "this option is not applied" },
	{ "--env-host --rootfs", opening, "this option is not applied", true },
	{ "--read-only-tmpfs", harmless, "this option is not applied", true },
	{ "-d --detach -i --interactive -t --tty -q --quiet --rm --rmi --init --replace --no-healthcheck --no-hosts "
	  "--no-hostname --sig-proxy --disable-content-trust --http-proxy --passwd --tls-verify --unsetenv-all",
	  ignore, NULL, true },
	{ "-a --attach -c --cpu-shares -h --hostname -l --label -w --workdir --arch --authfile --cert-dir "
	  "--chrootdirs --cidfile --conmon-pidfile --creds --decryption-key --detach-keys --dns-opt --dns-option "
	  "--dns-search --domainname --entrypoint --env-merge --expose --group-entry --health-cmd --health-interval "
	  "--health-on-failure --health-retries --health-start-interval --health-start-period --health-timeout "
	  "--hosts-file --hostuser --image-volume --init-path --ip --ip6 --label-file --link-local-ip --mac-address "
	  "--memory-reservation --net-alias --network-alias --os --passwd-entry --pidfile --pull --requires "
	  "--restart --retry --retry-delay --sdnotify --stop-signal --stop-timeout --timeout --tz --umask --unsetenv "
	  "--variant --health-startup-cmd --health-startup-interval --health-startup-retries --health-startup-success "
	  "--health-startup-timeout --health-log-destination --health-max-log-count --health-max-log-size",
	  ignore },
};

static const struct run_flag *find_flag(const char *name)
{
	for (size_t i = 0; i < countof(run_flags); i++)
		if (vocabulary_has(run_flags[i].names, name))
			return &run_flags[i];
	return NULL;
}

bool flag_takes_next_word(const char *word)
{
	if (starts_with(word, "--"))
		return find_flag(word) && !find_flag(word)->is_switch;
	for (const char *letter = word + 1; *letter; letter++) {
		const struct run_flag *flag = find_flag((char[]){ '-', *letter, '\0' });
		if (!flag || !flag->is_switch)
			return flag && !letter[1];
	}
	return false;
}

bool is_isolation_flag(const char *word)
{
	cleanup_free char *name = xstrndup(word, strcspn(word, "="));
	const struct run_flag *flag = starts_with(name, "--") ? find_flag(name) : NULL;
	return flag && flag->to_compose != ignore && flag->to_compose != add_variable && !same(name, "--name");
}

/* Unless its value is joined to it, the rest of the line cannot be read without knowing whether it takes one. */
static int unknown_flag(struct reading *reading, const struct node *word, const char *name, bool joined,
                        struct error *err)
{
	cleanup_buf struct buf known = { 0 };
	for (size_t i = 0; i < countof(run_flags); i++)
		buf_printf(&known, "%s ", run_flags[i].names);
	cleanup_free char *meant = strlen(name) > 2 ? nearest_word(buf_text(&known), name) : NULL;
	if (meant)
		return node_fail_at(word, err, "unknown flag %.60s; did you mean %s?", name, meant);
	if (!joined || !starts_with(name, "--"))
		return node_fail_at(word, err, "unknown flag %.60s", name);
	record_opaque_gap(reading, word, word, name, "not a flag that escprobe knows");
	return 0;
}

/* value is what was joined to the flag, or NULL. *next is the word after it. */
static int convert_one(struct draft *draft, const struct node *word, const char *name, const char *value,
                       const struct node **next, struct error *err)
{
	const struct run_flag *row = find_flag(name);
	if (!row)
		return unknown_flag(draft->reading, word, name, value != NULL, err);
	if (!value && !row->is_switch) {
		if (!*next)
			return node_fail_at(word, err, "%s needs a value", name);
		value = (*next)->text;
		*next = (*next)->next;
	}
	struct node *flag = node_scalar(draft->arena, word, value ?: "true");
	flag->label = name;
	flag->written = value;
	return row->to_compose(draft, row->key, flag, err);
}

int convert_flag(struct draft *draft, const struct node **word, struct error *err)
{
	const struct node *own = *word;
	char *value = arena_format(draft->arena, "%s", own->text);
	*word = own->next;
	const char *name = strsep(&value, "=");
	if (starts_with(name, "--") || strspn(name + 1, "ditqP") > 32)
		return convert_one(draft, own, name, value, word, err);
	if (strlen(name) > 3 && find_flag(arena_format(draft->arena, "-%s", name)))
		return node_fail_at(own, err, "%s has one dash; did you mean -%s?", name, name);
	for (const char *letter = own->text + 1; *letter; letter++) {
		name = arena_format(draft->arena, "-%c", *letter & 0x80 ? '?' : *letter);
		const struct run_flag *row = find_flag(name);
		bool last = letter[1] == '=' || !row || !row->is_switch;
		const char *joined = last && letter[1] ? letter + 1 + (letter[1] == '=') : NULL;
		if (convert_one(draft, own, name, joined, word, err) < 0)
			return -1;
		if (last)
			break;
	}
	return 0;
}

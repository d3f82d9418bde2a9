/* The other commands of a script that change a container, or what it can reach. None is run, so each is a gap. */
#include "base/buf.h"
#include "base/redact.h"
#include "model/credentials.h"
#include "model/mounts.h"
#include "profiles/facts/facts.h"
#include "profiles/forms/script.h"
#include "profiles/service/grants.h"

#include <string.h>

/* These look at a container, start or end it, or concern something else. */
#define HARMLESS_VERBS \
	"run create start restart stop kill rm wait pause unpause attach logs ps ls list top stats port diff inspect " \
	"events export commit prune build buildx builder pull push tag image images rmi save load import history " \
	"login logout search info version system context volume exists healthcheck"

/* A variable may hold its name or its id. */
static bool may_name(const struct node *words, const char *name, bool by_variable)
{
	for (const struct node *word = words; word; word = word->next) {
		cleanup_free char *text = xstrndup(word->text, strcspn(word->text, ":"));
		if (same(text, name) || vocabulary_has("-l --latest", text) ||
		    (by_variable && (strchr(text, '$') || (name && strchr(name, '$')))))
			return true;
	}
	return false;
}

static bool has_word(const struct node *command, const char *vocabulary)
{
	each_child (word, command)
		if (vocabulary_has(vocabulary, basename(word->text)))
			return true;
	return false;
}

/* The flag by which an exec may get more than the workload has; or NULL. */
static const char *raising_flag(struct reading *reading, const struct node *verb, const char *name)
{
	struct arena *arena = reading->arena;
	const struct node *word;
	for (word = verb->next; word && *word->text == '-'; word = word->next) {
		char *value = arena_format(arena, "%s", word->text), *flag = strsep(&value, "=");
		size_t switches = flag[1] == '-' ? 0 : strspn(flag + 1, "ditl");
		if (flag[1] != '-' && flag[1 + switches]) {
			value = flag[2 + switches] ? flag + 2 + switches : value;
			flag = arena_format(arena, "-%c", flag[1 + switches]);
		}
		if (!value && word->next &&
		    vocabulary_has("-u --user -e --env --env-file -w --workdir --detach-keys", flag))
			value = arena_format(arena, "%s", (word = word->next)->text);
		int64_t uid = 0, gid = 1;
		if (vocabulary_has("-u --user", flag) && !(value && parse_user(value, &uid, &gid) && uid && gid))
			return arena_format(arena, "%s %.40s", flag, value ?: "");
		const char *variable = vocabulary_has("-e --env", flag) && value
		                               ? strsep(&(char *){ arena_format(arena, "%s", value) }, "=")
		                               : NULL;
		if (variable && (is_credential_name(variable) || *variable == '$' || holds_url_password(value)))
			return arena_format(arena, "%s %.40s", flag, variable);
		if (vocabulary_has("--privileged --cap-add --preserve-fd --preserve-fds --env-file", flag) &&
		    !same(value, "false"))
			return flag;
	}
	const struct node *second = word ? word->next : NULL;
	bool hidden = second && *word->text == '$' &&
	              (*second->text == '-' || *filled_in(reading, word) == '-' || strstr(word->text, "[@]") ||
	               same(second->text, name) || strcasestr(word->text, "opt") || strcasestr(word->text, "flag") ||
	               strcasestr(word->text, "args"));
	return hidden ? "with flags in a variable" : NULL;
}

static bool only_sets_restart(const struct node *verb)
{
	for (const struct node *word = verb->next; word; word = word->next)
		if (*word->text == '-' && !starts_with(word->text, "--restart"))
			return false;
	return verb->next && starts_with(verb->next->text, "--restart");
}

static bool may_be_outside(const char *path)
{
	size_t here = starts_with(path, "${PWD}") ? strlen("${PWD}") : starts_with(path, "$PWD") ? strlen("$PWD") : 0;
	path += here + (here && path[here] == '/');
	cleanup_free char *rooted = xformat("/%s", path);
	return (*path && strchr("/~$-", *path)) || names_credentials(rooted) || starts_with(path, "..");
}

static const struct node *first_operand(const struct node *verb)
{
	const struct node *word = verb->next;
	while (word && *word->text == '-' && word->text[1])
		word = word->next;
	return word;
}

/* Only for commands whose words are names, paths and limits. */
static const char *all_words(struct arena *arena, const struct node *first)
{
	cleanup_buf struct buf text = { 0 };
	for (const struct node *word = first; word && text.length < 200; word = word->next)
		if (*word->text)
			buf_printf(&text, "%s%.100s", word == first ? "" : " ", word->text);
	return arena_keep(arena, redact_urls(buf_text(&text)));
}

static bool joins_its_network(const struct node *verb, const struct node *service)
{
	each_child (network, node_get(service, "networks"))
		if (may_name(verb->next, network->text, true))
			return true;
	return false;
}

/* What the command does to the container, in its own words where they can hold no secret; or NULL for nothing. */
static const char *change_in(struct reading *reading, const struct node *command, const struct node *verb,
                             const struct node *service)
{
	struct arena *arena = reading->arena;
	const char *action = verb->text, *name = node_text(service, "container_name");
	const struct node *operand = first_operand(verb);
	bool known = vocabulary_has("update exec network cp", action);
	bool named = may_name(verb->next, name, known) || (known && has_word(command, "xargs"));
	if (same(action, "network"))
		return operand && same(operand->text, "connect") && (named || joins_its_network(verb, service))
		               ? all_words(arena, verb)
		               : NULL;
	if (!named || vocabulary_has(HARMLESS_VERBS, action))
		return NULL;
	if (same(action, "exec")) {
		const char *flag = raising_flag(reading, verb, name);
		return flag ? arena_format(arena, "exec %s", flag) : NULL;
	}
	if (same(action, "update"))
		return only_sets_restart(verb) ? NULL : all_words(arena, verb);
	if (same(action, "cp"))
		return operand && may_be_outside(operand->text) && operand->next && strchr(operand->next->text, ':')
		               ? all_words(arena, verb)
		               : NULL;
	return arena_format(arena, "%.40s", action);
}

/* As in `$DOCKER update`. */
static const struct node *engine_variable(const struct node *command)
{
	each_child (word, command) {
		const char *text = word->text;
		if (vocabulary_has("echo printf", text))
			break;
		if (*text == '$' && word->next &&
		    vocabulary_has("run create update exec network container cp", word->next->text))
			return word;
	}
	return NULL;
}

static void note_engine_command(struct reading *reading, const struct node *command, const struct node *engine,
                                const struct node *service)
{
	const struct node *verb = subcommand(engine);
	const char *program = arena_format(reading->arena, "%.40s", basename(engine->text));
	const char *change = verb ? change_in(reading, command, verb, service) : NULL;
	if (change)
		record_opaque_gap(reading, engine, command, arena_format(reading->arena, "%s %s", program, change),
		                  "it changes the container or its network after `run`, and was not run");
	else if (verb && *program == '$' && vocabulary_has("run create", verb->text))
		record_opaque_gap(reading, engine, command, arena_format(reading->arena, "%s %s", program, verb->text),
		                  "it may start another container, and was not read; write the engine's name out");
}

enum reach { ALWAYS, WITH_OWN_NETWORK, WITH_MOUNTS };

/* A network that the script does not make is tested as an open one, which no rule can open further. */
static const struct {
	const char *words;
	enum reach matters;
	const char *reason;
} host_tools[] = {
	{ "nsenter netns", ALWAYS, "it can change the container's namespaces from the host, and was not run" },
	{ "cgset prlimit set-property", ALWAYS, "it can lift the container's limits from the host, and was not run" },
	{ "iptables ip6tables nft firewall-cmd ufw", WITH_OWN_NETWORK,
	  "it can open the container's network from the host, and was not run" },
	{ "compose docker-compose podman-compose stack kube", WITH_OWN_NETWORK,
	  "it may start other containers on the same network, and was not run" },
	{ "ln mount bindfs sshfs", WITH_MOUNTS, "it can lead a mounted path out of the project, and was not run" },
};

/* The program that a command runs, and the word after it: "ip netns", "docker compose". */
static const struct node *program_word(const struct node *command)
{
	const struct node *word = first_word(command);
	while (word && (vocabulary_has("sudo doas env exec nohup xargs", word->text) || *word->text == '-' ||
	                strchr(word->text, '=')))
		word = word->next;
	return word && vocabulary_has("ip systemctl docker podman nerdctl", basename(word->text)) ? word->next : word;
}

static void note_host_tool(struct reading *reading, const struct node *command, const struct node *service)
{
	const struct node *word = program_word(command), *operand = word ? first_operand(word) : NULL;
	const bool matters[] = {
		[ALWAYS] = true,
		[WITH_OWN_NETWORK] = node_get(service, "networks"),
		[WITH_MOUNTS] = node_get(service, "volumes") && operand && operand->next &&
		                (may_be_outside(operand->text) || !same(word->text, "ln")),
	};
	for (size_t i = 0; word && i < countof(host_tools); i++)
		if (matters[host_tools[i].matters] && vocabulary_has(host_tools[i].words, basename(word->text)))
			record_opaque_gap(reading, word, command,
			                  arena_format(reading->arena, "the script's %s", basename(word->text)),
			                  host_tools[i].reason);
}

/* Podman's configuration can set any default, privileged among them. */
static void note_configuration(struct reading *reading, const struct node *command)
{
	each_child (word, command)
		if (starts_with(word->text, "CONTAINERS_CONF=") || starts_with(word->text, "CONTAINERS_CONF_OVERRIDE="))
			record_opaque_gap(reading, word, word, "CONTAINERS_CONF",
			                  "the engine's own options are not applied");
}

/* A command that is kept as one word, for something else to run. */
static void note_quoted_run(struct reading *reading, const struct node *command)
{
	const struct node *name = first_word(command);
	if (!name || !(vocabulary_has("alias export local readonly declare tmux screen su watch", name->text) ||
	               strchr(name->text, '=')))
		return;
	each_child (word, engine_word(command) ? NULL : command) {
		const char *run = strstr(word->text, "docker run -") ?: strstr(word->text, "podman run -") ?: strstr(word->text, "nerdctl run -");
		const char *substitution = strstr(word->text, "$(");
		if (run && !(substitution && substitution < run))
			record_opaque_gap(
			        reading, word, word, "a quoted run",
			        "it may start another container, and was not read; write it out as a command");
	}
}

void note_later_commands(struct reading *reading, const struct node *commands, const struct node *service)
{
	each_child (command, commands) {
		const struct node *engine = engine_word(command) ?: engine_variable(command);
		if (reading->profile->untested.count > MAX_ENTRIES)
			return;
		if (engine)
			note_engine_command(reading, command, engine, service);
		note_host_tool(reading, command, service);
		note_configuration(reading, command);
		note_quoted_run(reading, command);
	}
}

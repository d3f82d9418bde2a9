/* A `docker run` or `podman run` command, alone or among the other lines of a script or a README's code block. */
#include "profiles/facts/facts.h"
#include "profiles/forms/flags.h"
#include "profiles/forms/forms.h"
#include "profiles/forms/script.h"

#include <string.h>

bool is_command(const char *text)
{
	const char *start = text + strspn(text, " \t\n");
	while (*start == '#') {
		start = strchrnul(start, '\n');
		start += strspn(start, " \t\n");
	}
	const char *after_key = start + strspn(start, NAME_LETTERS ".-<\"'");
	bool test = starts_with(start, "[[ ") || (starts_with(start, "[ ") && start[2] && strchr("-!", start[2]));
	if ((strchr("{[-%", *start) && !test) || after_key[strspn(after_key, " \t")] == ':')
		return false;
	return strstr(start, "docker") || strstr(start, "podman") || strstr(start, "nerdctl");
}

/* The value of a flag with one of these names, in either spelling; or NULL if word is another. */
static const char *flag_value(struct arena *arena, const struct node *word, const char *names)
{
	size_t length = strcspn(word->text, "=");
	if (!vocabulary_has(names, arena_keep(arena, xstrndup(word->text, length))))
		return NULL;
	return word->text[length] ? word->text + length + 1 : word->next ? word->next->text : "";
}

/* The name is the last word, unless options follow it. */
static const char *created_name(struct arena *arena, const struct node *create)
{
	const char *name = NULL;
	for (const struct node *word = create->next; word; word = word->next) {
		bool is_switch =
		        strchr(word->text, '=') ||
		        vocabulary_has("--internal --ipv6 --ipv4 --attachable --ignore --disable-dns", word->text);
		name = flag_value(arena, word, "--name") ?: *word->text != '-' ? word->text : name;
		if (*word->text == '-' && !is_switch && word->next)
			word = word->next;
	}
	return name;
}

/* `docker network create` or `docker volume create`, as Compose would define it. */
static void define(struct draft *definitions, const struct node *create)
{
	struct arena *arena = definitions->arena;
	struct node *definition = node_like(arena, create, NODE_MAP), *options = node_like(arena, create, NODE_MAP);
	for (const struct node *word = create; word; word = word->next) {
		struct node *flag = node_scalar(arena, word, "true");
		const char *driver = flag_value(arena, word, "-d --driver"),
		           *subnet = flag_value(arena, word, "--subnet");
		const char *option = flag_value(arena, word, "-o --opt");
		flag->label = word->text;
		if (*word->text == '$' && word->next &&
		    (*filled_in(definitions->reading, word) == '-' || strstr(word->text, "[@]")))
			record_untested_as(definitions->reading, word, "create with options in a variable",
			                   "they are not read; write them out");
		if (vocabulary_has("--internal --internal=true", word->text))
			draft_member(definitions, definition, "internal", flag, NULL);
		else if (vocabulary_has("--ipv6 --ipv6=true", word->text))
			draft_member(definitions, definition, "enable_ipv6", flag, NULL);
		else if (driver)
			draft_member(definitions, definition, "driver", flag, driver);
		else if (subnet && !strchr(subnet, ':'))
			draft_member(definitions, definition, "ipam.config.subnet", flag, subnet);
		else if (option && strchr(option, '=') && options->count < MAX_ENTRIES)
			node_put(options, arena_keep(arena, xstrndup(option, strcspn(option, "="))),
			         node_scalar(arena, word, strchr(option, '=') + 1));
	}
	node_put(definition, "driver_opts", options);
	struct node *name = node_scalar(arena, create, created_name(arena, create) ?: "");
	struct error unset;
	variables_expand(&definitions->reading->variables, name, &unset);
	/* Of two, either may be the one that runs, so the more open counts. */
	const struct node *earlier = node_member(definitions->service, name->text);
	bool plain = !options->count && !node_get(definition, "driver");
	if (earlier && !plain && !same(tree_digest(arena, earlier, ""), tree_digest(arena, definition, "")) &&
	    (node_first(node_get(earlier, "driver_opts")) || !options->count || node_get(definition, "internal")))
		record_untested_as(definitions->reading, create,
		                   arena_format(arena, "the second create of %.40s", created_name(arena, create) ?: ""),
		                   "the two differ, and only one is tested");
	bool more_open =
	        !earlier || options->count || (node_get(earlier, "internal") && !node_get(definition, "internal"));
	if (*name->text && more_open && definitions->service->count < MAX_ENTRIES)
		node_put(definitions->service, name->text, definition);
}

static void find_definitions(struct reading *reading, const struct node *commands)
{
	struct draft networks = draft_new(reading, commands, "networks"),
	             volumes = draft_new(reading, commands, "volumes");
	each_child (command, commands) {
		const struct node *verb = subcommand(engine_word(command));
		if (verb && vocabulary_has("network volume", verb->text) && verb->next &&
		    same(verb->next->text, "create"))
			define(same(verb->text, "network") ? &networks : &volumes, verb->next);
	}
	reading->networks = networks.service;
	reading->volumes = volumes.service;
}

/* The value of --name, which is all that tells one command from another. */
static const char *container_name(const struct node *run)
{
	for (const struct node *word = run; word; word = word->next) {
		if (starts_with(word->text, "--name="))
			return word->text + strlen("--name=");
		if (same(word->text, "--name") && word->next)
			return word->next->text;
	}
	return NULL;
}

/* The commands that start a container, by its name; each is a list that starts at the engine's word. */
static struct node *find_runs(struct arena *arena, const struct node *commands)
{
	struct node *runs = node_like(arena, commands, NODE_MAP);
	each_child (command, commands) {
		const struct node *engine = engine_word(command), *verb = subcommand(engine);
		if (!verb || !vocabulary_has("run create", verb->text) || runs->count > MAX_ENTRIES)
			continue;
		const char *name = container_name(verb);
		if (!name || node_member(runs, name))
			name = arena_format(arena, "%zu", runs->count + 1);
		struct node *run = node_like(arena, engine, NODE_LIST);
		run->first = command->first;
		run->key = name;
		node_append(runs, run);
	}
	return runs;
}

/* $IMAGE and ${AGENT_IMAGE_NAME} do; $IMAGE_OPTS does not. */
static bool names_image(const char *variable)
{
	static const char *const others[] = { "opt", "arg", "flag", "param", "cmd", "run", "mount", "vol" };
	const char *image = strcasestr(variable, "image") ?: strcasestr(variable, "img");
	cleanup_free char *rest = image ? xstrndup(image, strspn(image, NAME_LETTERS)) : NULL;
	for (size_t i = 0; rest && i < countof(others); i++)
		if (strcasestr(rest, others[i]))
			return false;
	return image;
}

/* Is the word one variable or substitution and nothing else, with no sign that it stands for the image? */
static bool may_hold_flags(const char *word)
{
	if (*word == '@') /* PowerShell's splatting */
		return true;
	bool alternative = starts_with(word, "${") && word[2 + strspn(word + 2, NAME_LETTERS ":")] == '+';
	if (*word != '$' || (names_image(word) && !alternative))
		return false;
	if (word[1] == '{')
		return ends_with(word, "}") && same(closing_brace(word + 1, strchr(word, '\0')) ?: "}", "}");
	return word[1] == '(' ? ends_with(word, ")") : !strpbrk(word, "/:");
}

/* What follows the flags is the image and its command. Neither is shown: a stray word can be half of a secret. */
static int check_operands(struct draft *draft, const struct node *run, const struct node *image, struct error *err)
{
	if (!image)
		return node_fail_at(run, err,
		                    "the command ends without an image; is a backslash missing from a line's end?");
	if (starts_with(image->text, "\xe2\x80"))
		return node_fail_at(image, err,
		                    "a typographic dash or quote; a word processor has changed this command");
	if (same(image->text, ")"))
		return node_fail_at(image, err, "the command is gathered in an array; write it out as one command");
	if ((may_hold_flags(image->text) || *filled_in(draft->reading, image) == '-') && image->next)
		return node_fail_at(image, err, "a variable that may hold flags; write them out, or the image's name");
	if (may_hold_flags(image->text))
		record_untested_as(draft->reading, image, "the command's last word",
		                   "it is taken for the image alone, though it is a variable and may hold flags");
	for (const struct node *word = image->next; word; word = word->next)
		if (is_isolation_flag(word->text))
			record_harmless(draft->reading, word,
			                arena_keep(draft->arena, xstrndup(word->text, strcspn(word->text, "="))),
			                "it comes after the image, so it goes to the workload and not to the engine");
	draft_set(draft, "image", image, "");
	return 0;
}

/* Does a `docker network connect` give the container a further network? */
static bool is_connected_later(const struct node *commands, const char *name)
{
	each_child (command, commands) {
		const struct node *verb = subcommand(engine_word(command));
		if (verb && same(verb->text, "network") && verb->next && same(verb->next->text, "connect") &&
		    (same(command->last->text, name) || strchr(command->last->text, '$')))
			return true;
	}
	return false;
}

/* Podman's defaults differ from Docker's, so its commands are best run by Podman. */
static void note_podman(struct draft *draft, const struct node *engine)
{
	set_string(&draft->reading->profile->runtime, "podman");
	record_origin(draft->reading, "runtime", draft->service);
	record_harmless_for(
	        draft->reading, engine, "Podman's defaults",
	        "under another runtime, its seccomp profile, capabilities and pids limit give way to Docker's",
	        "unshare raw_socket fork_storm");
}

/* Those that say where the engine is, where it keeps things and what it logs are no part of the container. */
static void note_engine_options(struct reading *reading, const struct node *engine, const struct node *verb)
{
	static const char harmless[] =
	        "-H --host -c --context --config -D --debug -l --log-level --tls --tlsverify --tlscacert --tlscert "
	        "--tlskey --connection --url -r --remote --identity --root --runroot --storage-driver --storage-opt "
	        "--cgroup-manager --events-backend --imagestore --tmpdir --volumepath --syslog --transient-store -n "
	        "--namespace";
	for (const struct node *word = engine->next; word != verb; word = word->next) {
		cleanup_free char *name = xstrndup(word->text, strcspn(word->text, "="));
		if (*name == '-' && !vocabulary_has(harmless, name))
			record_untested_as(reading, word, name, "the engine's own options are not applied");
	}
}

struct node *command_service(struct reading *reading, struct source *source, const char *text, struct error *err)
{
	const struct node *commands = script_commands(reading->arena, source, text, err);
	const struct node *runs = commands ? find_runs(reading->arena, commands) : NULL;
	if (!runs)
		return NULL;
	if (!runs->count) {
		node_fail_at(runs, err, "found no `docker run` or `podman run` command");
		return NULL;
	}
	const struct node *run = choose_service(reading, runs, NULL, "container", err);
	const struct node *engine = engine_word(run), *verb = subcommand(engine);
	if (!engine || !verb)
		return NULL;
	bool podman = strstr(basename(engine->text), "podman");
	struct draft draft = draft_new(reading, engine, podman ? "podman run" : "docker run");
	struct script_doubts doubts = follow_script(reading, source, commands, run);
	find_definitions(reading, commands);
	if (is_connected_later(commands, reading->profile->service))
		reading->networks = NULL;
	if (runs->count == 1 && same(reading->profile->service, "1"))
		set_string(&reading->profile->service, NULL);
	if (podman)
		note_podman(&draft, engine);

	note_engine_options(reading, engine, verb);
	const struct node *word = verb->next;
	while (word && starts_with(word->text, "-") && !vocabulary_has("- --", word->text))
		if (convert_flag(&draft, &word, err) < 0)
			return NULL;
	word = word && same(word->text, "--") ? word->next : word;
	if (check_operands(&draft, run, word, err) < 0 || note_script_doubts(reading, doubts, draft.service, err) < 0)
		return NULL;
	note_later_commands(reading, commands, draft.service);
	return draft.service;
}

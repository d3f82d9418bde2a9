/* The variables that a script has set, and the folder that it is in, when it reaches a command. */
#include "base/buf.h"
#include "profiles/document/source.h"
#include "profiles/forms/script.h"
#include "profiles/project.h"

#include <string.h>

/* How many blocks of each kind are open. What is inside one may never run. */
struct blocks {
	int branches, loops, groups, subshells;
};

struct place {
	const char *folder, *before; /* the latter is where `cd -` leads */
	/* A cd that may not run, and that counts only while its block, or its chain of &&, goes on. */
	const struct node *unsure;
	int depth;
	bool chained;
};

struct walk {
	struct reading *reading;
	struct arena *arena;
	struct source *source;
	struct node *assignments;
	struct blocks open;
	struct place now;
	LIST(struct place) saved; /* by pushd, and by subshells */
	struct script_doubts doubts;
};

static void count_block(int *open, bool opens, bool closes)
{
	*open += opens - (closes && *open);
}

static void count_blocks(struct blocks *open, const struct node *command)
{
	bool keyword = true;
	each_child (word, command) {
		const char *text = word->text;
		count_block(&open->branches, keyword && vocabulary_has("if case", text),
		            keyword && vocabulary_has("fi esac", text));
		count_block(&open->loops, keyword && same(text, "do"), keyword && same(text, "done"));
		count_block(&open->groups, same(text, "{") || ends_with(text, "(){"), keyword && same(text, "}"));
		count_block(&open->subshells, keyword && same(text, "("), keyword && same(text, ")"));
		keyword = vocabulary_has(LEADING_WORDS, text) ? keyword : ends_with(text, ")");
		keyword |= same(text, "{");
	}
}

static int depth_of(const struct blocks *open)
{
	return open->branches + open->loops + open->groups;
}

static const char *as_template(struct arena *arena, const char *literal)
{
	struct buf text = { 0 };
	for (; *literal; literal++)
		buf_printf(&text, "%.*s%c", *literal == '$', "$", *literal);
	return arena_keep(arena, buf_take(&text));
}

/* The folder that one of the usual ways to find the script's own, or its checkout's, gives; or NULL. */
static const char *folder_from(const struct walk *walk, const char *code)
{
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, code, " \"'$(){}[]&;/>");
	const char *folder = clean_path(walk->arena, walk->source->folder, "script");
	if (same(code, "git rev-parse --show-toplevel"))
		return checkout_of(walk->arena, walk->source->folder);
	if (!strings_has(&words, "0") && !strings_has(&words, "BASH_SOURCE"))
		return NULL;
	list_each (word, &words) {
		if (vocabulary_has("dirname ..", *word))
			folder = clean_path(walk->arena, folder, "..");
		else if (!vocabulary_has("0 BASH_SOURCE cd pwd realpath readlink -f -P -- dev null 1 2", *word))
			return NULL;
	}
	return strings_has(&words, "dirname") ? folder : NULL;
}

static const char *with_known_folder(const struct walk *walk, const char *text)
{
	const char *end = strrchr(text, ')');
	if (!starts_with(text, "$(") || !end)
		return text;
	cleanup_free char *code = xstrndup(text + 2, (size_t)(end - text - 2));
	const char *folder = folder_from(walk, code);
	return folder ? arena_format(walk->arena, "%s%s", as_template(walk->arena, folder), end + 1) : text;
}

/* One that is set twice, or with value NULL, is ambiguous. */
static void assign(struct walk *walk, const struct node *word, const char *value)
{
	const char *name = arena_keep(walk->arena, xstrndup(word->text, strspn(word->text, NAME_LETTERS)));
	if (*name && walk->assignments->count < MAX_ENTRIES)
		node_put(walk->assignments, name,
		         node_scalar(walk->arena, word, node_member(walk->assignments, name) ? NULL : value));
}

static const char *assigned_value(const char *text)
{
	const char *sign = text + strspn(text, NAME_LETTERS);
	return sign == text ? NULL : *sign == '=' ? sign + 1 : starts_with(sign, "+=") ? sign + 2 : NULL;
}

/* Assignments that stand before a command are that command's alone, which matters if it may call the one that runs. */
static void define_variables(struct walk *walk, const struct node *name, bool certain, bool may_call)
{
	bool declares = vocabulary_has("export readonly local declare typeset", name->text);
	if (vocabulary_has("read unset", name->text))
		for (const struct node *word = name->next; word; word = word->next)
			assign(walk, word, NULL);
	if (vocabulary_has("for select", name->text) && name->next)
		assign(walk, name->next, NULL);
	for (const struct node *word = name; word && !declares; word = word->next) {
		if (assigned_value(word->text) || strstr(name->text, "=("))
			continue;
		for (const struct node *prefix = name; may_call && prefix != word; prefix = prefix->next)
			assign(walk, prefix, NULL);
		return;
	}
	bool in_array = false;
	for (const struct node *word = name; word; word = word->next) {
		const char *value = assigned_value(word->text);
		in_array |= strstr(word->text, "=(") != NULL;
		if (declares && !value && !in_array && strpbrk(word->text, "$`"))
			walk->doubts.sourced = walk->doubts.sourced ?: name;
		bool adds = value && value[-2] == '+';
		if (value)
			assign(walk, word, certain && !adds ? with_known_folder(walk, value) : NULL);
	}
}

/* Each assignment sees only those above it, so one that took $PWD earlier keeps that. */
static void enter(struct walk *walk, const struct node *word, struct place place)
{
	if (walk->assignments->count >= MAX_ENTRIES)
		walk->doubts.move = walk->doubts.move ?: word;
	else if (!same(place.folder, walk->now.folder))
		node_append(walk->assignments, node_scalar(walk->arena, word, as_template(walk->arena, place.folder)))
		        ->key = "PWD";
	walk->now = place;
}

/* NULL if it cannot be worked out. */
static const char *expanded(struct walk *walk, const struct node *at, const char *text)
{
	struct node *node = node_scalar(walk->arena, at, text);
	struct error unknown;
	return variables_expand(&walk->reading->variables, node, &unknown) == 0 ? node->text : NULL;
}

static const char *destination(struct walk *walk, const struct node *name)
{
	const struct node *word = name->next;
	while (word && vocabulary_has("-P -L -e --", word->text))
		word = word->next;
	if (same(name->text, "popd"))
		return walk->saved.count ? walk->saved.items[--walk->saved.count].folder : NULL;
	if (word && same(word->text, "-"))
		return walk->now.before;
	const char *text = word ? word->text : "~";
	if (same(text, "~") || starts_with(text, "~/"))
		text = arena_format(walk->arena, "${HOME}%s", text + 1);
	const char *path = expanded(walk, name, with_known_folder(walk, text));
	return path && !strpbrk(path, "~*?") ? clean_path(walk->arena, walk->now.folder, path) : NULL;
}

/* Whether a move within the project happens makes no difference to what a path exposes. */
static void move(struct walk *walk, const struct node *command, const struct node *name)
{
	if (same(name->text, "pushd"))
		*list_add(&walk->saved) = walk->now;
	struct place place = walk->now;
	place.before = place.folder;
	place.folder = destination(walk, name);
	if (!place.folder) {
		walk->doubts.move = walk->doubts.move ?: name;
		return;
	}
	bool stays =
	        project_holds(walk->source->folder, place.before) && project_holds(walk->source->folder, place.folder);
	if (!stays && !place.unsure && (command->conditional || depth_of(&walk->open)))
		place = (struct place){ place.folder, place.before, name, depth_of(&walk->open), command->conditional };
	enter(walk, name, place);
}

static void check_unsure_move(struct walk *walk, const struct node *command)
{
	const char *first = command->first->text;
	bool other_branch = vocabulary_has("else elif", first) || (ends_with(first, ")") && !strchr(first, '('));
	if (walk->now.unsure &&
	    (depth_of(&walk->open) < walk->now.depth || other_branch || (walk->now.chained && !command->conditional)))
		walk->doubts.move = walk->doubts.move ?: walk->now.unsure;
}

/* What was in doubt inside a subshell ends with it. */
static void follow_subshell(struct walk *walk, const struct node *word, const struct node **doubt_outside)
{
	if (same(word->text, "(")) {
		*list_add(&walk->saved) = walk->now;
		*doubt_outside = walk->open.subshells == 1 ? walk->doubts.move : *doubt_outside;
	} else if (walk->saved.count) {
		enter(walk, word, walk->saved.items[--walk->saved.count]);
		walk->doubts.move = walk->open.subshells ? walk->doubts.move : *doubt_outside;
	}
}

/* The name may follow a case's pattern, or a function's opening. */
static const struct node *command_name(const struct node *command)
{
	const struct node *name = first_word(command);
	for (const struct node *word = name; word && word->next && !assigned_value(word->text); word = word->next) {
		bool closes = ends_with(word->text, ")") && (word == name || !strchr(word->text, '('));
		if (closes || ends_with(word->text, "{"))
			name = word->next;
	}
	return name;
}

/* The host runs it, so it is a part of the sandbox's definition. */
static void source_file(struct walk *walk, const struct node *name)
{
	const char *path = name->next ? expanded(walk, name, with_known_folder(walk, name->next->text)) : NULL;
	walk->doubts.sourced = walk->doubts.sourced ?: name;
	if (!path || same(name->text, "eval"))
		return;
	strings_add(&walk->arena->paths_read, clean_path(walk->arena, walk->now.folder, path));
	strings_add(&walk->arena->paths_read, clean_path(walk->arena, walk->source->folder, path));
}

static void follow_commands(struct walk *walk, const struct node *commands, const struct node *run)
{
	const struct node *doubt_outside = NULL;
	bool passed = false, in_loop = false;
	each_child (command, commands) {
		count_blocks(&walk->open, command);
		const struct node *name = command_name(command);
		bool parenthesis = name && vocabulary_has("( )", name->text);
		if (!parenthesis && !passed)
			check_unsure_move(walk, command);
		/* A function or a loop can bring the script back to it. */
		if (command->first == run->first && !walk->open.groups && !walk->open.loops)
			return;
		in_loop |= command->first == run->first && walk->open.loops;
		passed |= command->first == run->first;
		if (!name)
			continue;
		if (parenthesis && !passed)
			follow_subshell(walk, name, &doubt_outside);
		else if (vocabulary_has("cd pushd popd", name->text) && passed)
			walk->doubts.move = walk->doubts.move ?: name;
		else if (vocabulary_has("cd pushd popd", name->text))
			move(walk, command, name);
		else if (vocabulary_has("source . eval", name->text))
			source_file(walk, name);
		else
			define_variables(walk, name,
			                 !command->conditional && !depth_of(&walk->open) && !walk->open.subshells &&
			                         !in_loop,
			                 (passed || walk->open.groups) && command->first != run->first);
	}
}

struct script_doubts follow_script(struct reading *reading, struct source *source, const struct node *commands,
                                   const struct node *run)
{
	struct arena *arena = reading->arena;
	struct walk walk = { reading, arena, source, node_like(arena, commands, NODE_MAP) };
	reading->variables = (struct variables){ .arena = arena, .assignments = walk.assignments, .is_script = true };
	const char *start = clean_path(arena, "/", expanded(&walk, commands, "${PWD}") ?: working_folder(arena));
	walk.now.folder = start;
	follow_commands(&walk, commands, run);
	free(walk.saved.items);
	if (walk.now.before && !same(walk.now.folder, source->folder))
		source->moved_to = walk.now.folder;
	return walk.doubts;
}

/* A variable without a default is an error when nothing here sets it, but a sourced file may replace any value. */
static bool uses_variables(const struct node *node)
{
	each_child (child, node)
		if (!vocabulary_has("environment env_file annotations image container_name", child->key) &&
		    !(same(child->key, "user") && same(child->text, "caller")) && uses_variables(child))
			return true;
	for (const char *at = node->written ?: ""; (at = strchr(at, '$')); at++) {
		const char *start = at + 1 + (at[1] == '{');
		cleanup_free char *name = xstrndup(start, strspn(start, NAME_LETTERS));
		if (!vocabulary_has("PWD HOME", name))
			return true;
	}
	return false;
}

static int depends_on_folder(struct reading *reading, struct node *service, bool *depends, struct error *err)
{
	struct node *here = node_scalar(reading->arena, service, "${PWD}");
	const struct node *volumes;
	if (variables_expand(&reading->variables, here, err) < 0 ||
	    setting_at(reading, service, "volumes", &volumes, err) < 0)
		return -1;
	each_child (volume, volumes) {
		const char *source = volume->text ?: node_text(volume, "source") ?: "";
		*depends |= *source == '.' || starts_with(source, here->text);
	}
	return 0;
}

int note_script_doubts(struct reading *reading, struct script_doubts doubts, struct node *service, struct error *err)
{
	bool depends = false;
	if (doubts.move && depends_on_folder(reading, service, &depends, err) < 0)
		return -1;
	if (depends)
		record_untested_as(
		        reading, doubts.move, "the script's change of folder",
		        "where it leads is not known here, and a mount starts from there; write the path out");
	if (doubts.sourced && uses_variables(service))
		record_untested_as(reading, doubts.sourced,
		                   same(doubts.sourced->text, "eval") ? "eval" : "a sourced file",
		                   "it can set the variables of the command's flags, and was not read; write them out");
	return 0;
}

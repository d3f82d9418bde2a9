/* The user of an image that is yet to be built. Nothing in the Dockerfile is run. */
#include "base/buf.h"
#include "profiles/document/source.h"
#include "profiles/service/deployment.h"

#include <string.h>

enum { MOST_STAGES = 256 };

struct stage {
	const char *name;
	struct node *user, *assignments;
};

struct dockerfile {
	struct arena *arena;
	struct node *place; /* the instruction being read */
	const struct node *given; /* the service's build.args */
	struct node *assignments; /* of ARG and ENV, so far in this stage */
	struct node *globals; /* those before the first FROM, which a stage sees only if it declares them again */
	LIST(struct stage) stages;
	const char *heredoc; /* the word that ends the one being passed over */
};

/* NULL if it holds a variable that neither the Dockerfile nor build.args sets. */
static const char *substitute(struct dockerfile *file, const char *text)
{
	cleanup_buf struct buf out = { 0 };
	for (const char *at = text; *at;) {
		size_t plain = strcspn(at, "$\"'");
		buf_add(&out, at, plain);
		at += plain;
		if (*at != '$') {
			at += *at != '\0';
			continue;
		}
		bool braced = at[1] == '{';
		const char *start = at + 1 + braced;
		size_t length = strspn(start, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
		const struct node *value =
		        node_member(file->assignments, arena_format(file->arena, "%.*s", (int)length, start));
		if (!value || !value->text || (braced && start[length] != '}') || out.length > 4096)
			return NULL;
		buf_puts(&out, value->text);
		at = start + length + braced;
	}
	return arena_keep(file->arena, buf_take(&out));
}

static const char *build_argument(const struct dockerfile *file, const char *name)
{
	each_child (entry, file->given) {
		const char *text = entry->text ?: "$";
		if (entry->key ? same(entry->key, name) : starts_with(text, name) && text[strlen(name)] == '=')
			return entry->key ? text : text + strlen(name) + 1;
	}
	return NULL;
}

static void assign(struct dockerfile *file, bool argument, char *word)
{
	const char *name = strsep(&word, "="), *given = argument ? build_argument(file, name) : NULL;
	const struct node *global = argument && !word ? node_member(file->globals, name) : NULL;
	given = given ?: global ? global->text : NULL;
	if ((given || word) && file->assignments->count < MAX_ENTRIES) {
		/* A variable of the caller's may be anything where the image is really built. */
		const char *value = given ? strchr(given, '$') ? NULL : given : substitute(file, word);
		node_put(file->assignments, arena_format(file->arena, "%s", name),
		         value ? node_scalar(file->arena, file->place, value)
		               : node_like(file->arena, file->place, NODE_NULL));
	}
}

static struct stage *find_stage(const struct dockerfile *file, const char *name)
{
	list_each (stage, &file->stages)
		if (name && stage->name && strcasecmp(stage->name, name) == 0)
			return stage;
	return NULL;
}

static void start_stage(struct dockerfile *file, const struct strings *words)
{
	size_t base = 1;
	while (base + 1 < words->count && starts_with(words->items[base], "--"))
		base++;
	file->assignments = file->globals = file->globals ?: file->assignments;
	const struct stage *parent = find_stage(file, substitute(file, words->items[base]));
	struct stage stage = { base + 2 < words->count ? arena_format(file->arena, "%s", words->items[base + 2]) : NULL,
		               parent ? parent->user : NULL };
	struct error too_large;
	stage.assignments = parent ? node_copy(file->arena, parent->assignments, MAX_DEPTH, &too_large) : NULL;
	file->assignments = stage.assignments = stage.assignments ?: node_like(file->arena, file->place, NODE_MAP);
	*list_add(&file->stages) = stage;
}

static void read_instruction(struct dockerfile *file, const char *text)
{
	cleanup_strings struct strings words = { 0 };
	strings_split(&words, text, " \t");
	if (words.count < 2)
		return;
	const char *verb = words.items[0];
	list_each (word, &words) {
		const char *marker = starts_with(*word, "<<") ? *word + 2 + strspn(*word + 2, "-\"'") : "";
		if (*marker && *marker != '<')
			file->heredoc = arena_format(file->arena, "%.*s", (int)strcspn(marker, "\"'>"), marker);
		if (word != words.items && (strcasecmp(verb, "ARG") == 0 || strcasecmp(verb, "ENV") == 0))
			assign(file, strcasecmp(verb, "ARG") == 0, arena_format(file->arena, "%s", *word));
	}
	if (strcasecmp(verb, "FROM") == 0)
		start_stage(file, &words);
	if (strcasecmp(verb, "USER") != 0 || !file->stages.count)
		return;
	const char *value = substitute(file, words.items[1]);
	struct node *user = value ? node_scalar(file->arena, file->place, value) : NULL;
	if (user) {
		user->label = "USER";
		user->written = arena_format(file->arena, "%s", words.items[1]);
	}
	file->stages.items[file->stages.count - 1].user = user;
}

static void read_lines(struct dockerfile *file, char *text, bool numbered)
{
	cleanup_buf struct buf instruction = { 0 };
	int number = 1;
	for (char *line; (line = strsep(&text, "\n")) && file->stages.count < MOST_STAGES; number++) {
		line = trim(line);
		if (file->heredoc) {
			file->heredoc = same(line, file->heredoc) ? NULL : file->heredoc;
			continue;
		}
		if (!*line || *line == '#')
			continue;
		if (numbered && !instruction.length)
			file->place->line = number;
		bool continued = ends_with(line, "\\");
		buf_printf(&instruction, "%.*s ", (int)strlen(line) - continued, line);
		if (continued)
			continue;
		read_instruction(file, buf_text(&instruction));
		buf_free(&instruction);
	}
}

const char *dockerfile_text(struct reading *reading, const struct node *service, const struct source **source)
{
	struct arena *arena = reading->arena;
	const struct node *build = node_get(service, "build"), *context, *name;
	const struct node *inlined = node_get(build, "dockerfile_inline");
	struct error ignored;
	if (!build || setting_at(reading, service, build->text ? "build" : "build.context", &context, &ignored) < 0 ||
	    setting_at(reading, build, "dockerfile", &name, &ignored) < 0)
		return NULL;
	const char *folder = clean_path(arena, build->source->folder, context && context->text ? context->text : ".");
	const char *path = clean_path(arena, folder, name && name->text ? name->text : "Dockerfile");
	const char *here = working_folder(arena);
	const char *shown =
	        path_within(path, here) && !same(path, here) ? path + strlen(here) + !same(here, "/") : path;
	*source = inlined ? inlined->source : source_new(arena, path, shown);
	return inlined ? inlined->text : source_read(arena, path, shown, &ignored);
}

struct node *dockerfile_user(struct reading *reading, const struct node *service)
{
	struct arena *arena = reading->arena;
	const struct node *build = node_get(service, "build"), *inlined = node_get(build, "dockerfile_inline"), *target;
	const struct source *source;
	const char *text = dockerfile_text(reading, service, &source);
	struct error ignored;
	if (!text || setting_at(reading, build, "target", &target, &ignored) < 0)
		return NULL;
	struct dockerfile file = { arena, node_like(arena, inlined ?: build, NODE_SCALAR), node_get(build, "args"),
		                   node_like(arena, build, NODE_MAP) };
	file.place->source = source;
	read_lines(&file, arena_format(arena, "%s", text), !inlined);
	const struct stage *stage = target              ? find_stage(&file, target->text)
	                            : file.stages.count ? &file.stages.items[file.stages.count - 1]
	                                                : NULL;
	struct node *user = stage && file.stages.count < MOST_STAGES ? stage->user : NULL;
	free(file.stages.items);
	return user;
}

/* A user that the build would refuse leaves the weaker case, which is root. */
void read_dockerfile_user(struct reading *reading, const struct node *service)
{
	const struct node *user = profile_origin(reading->profile, "uid") ? NULL : dockerfile_user(reading, service);
	struct error ignored;
	if (user && read_user(reading, user, &ignored) < 0)
		reading->profile->uid = reading->profile->gid = NONE;
}

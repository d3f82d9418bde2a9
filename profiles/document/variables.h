/* ${NAME} as Compose reads it. Only the nodes that a reader asks for are filled in, so that a variable which holds a
 * secret need not be set. No message holds a variable's value. */
#pragma once

#include "profiles/document/node.h"

/* The caller's environment, and beneath it a file of assignments. */
struct variables {
	struct arena *arena;
	const char *file; /* its path, or NULL; read when first needed, and it need not exist */
	const char *file_name; /* as messages show it */
	const struct node *assignments;
	struct node *fallbacks; /* by folder: further assignments, which only files that were included from there see */
	bool is_script; /* then its assignments beat the environment, and one with no text is ambiguous */
	size_t spent; /* what filling in has cost so far, in bytes */
};

/* Fills in the variables of a scalar, or of all the scalars in a list or map, where their source has variables. One
 * that is unset and has no default is an error, where Compose would go on with a blank. Passes NULL. */
int variables_expand(struct variables *variables, struct node *node, struct error *err);
/* A list of the NAME=VALUE lines of an environment file, each a scalar with its name as key; or NULL. */
struct node *assignments_parse(struct arena *arena, const struct source *source, const char *text, struct error *err);
/* The same with each name that stands alone, and so takes the caller's value, as a null. */
struct node *env_file_parse(struct arena *arena, const struct source *source, const char *text, struct error *err);
/* The brace that closes the one at text, or NULL. */
const char *closing_brace(const char *text, const char *end);
/* The caller's home folder. */
const char *home_folder(struct arena *arena);

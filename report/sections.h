/* Titled lists of remarks, in which remarks that say the same thing are joined. Texts are plain and unescaped. */
#pragma once

#include "report/grid.h"
#include "report/matrix.h"

struct remark {
	char *subject; /* the probes or the setting; or NULL */
	char *where; /* as in "stock under runc, crun"; NULL when the run leaves no doubt */
	char *text;
	struct strings asides; /* further lines, as in "fix: ..." */
};

struct section {
	char *title;
	enum tone tone; /* TONE_QUIET for what a format may fold away */
	bool closing; /* goes after the answer */
	LIST(struct remark) remarks;
};

struct sections {
	struct section *items;
	size_t count;
};

/* The new section, like a new remark, is valid until the next is added. */
struct section *sections_add(struct sections *sections, const char *title, enum tone tone);
struct remark *section_add(struct section *section, const char *subject, const char *where, const char *text);
/* If every remark is about the same sandboxes, names them once, in the title. */
void section_lift_where(struct section *section);
void sections_free(struct sections *sections);
#define cleanup_sections cleanup(sections_free)

/* Something to say of a probe in a sandbox. A NULL runtime or profile stands for all of them. */
struct mention {
	char *runtime, *profile, *subject, *text;
	struct strings asides;
};

struct mentions {
	struct mention *items;
	size_t count;
};

struct mention *mention(struct mentions *mentions, const char *runtime, const char *profile, const char *subject,
                        const char *text);
/* Joins mentions with the same words, first across subjects and then across sandboxes, and adds them as a section.
 * Empties the list. Returns NULL, and adds nothing, if it was empty already. */
struct section *sections_join(struct sections *sections, const char *title, enum tone tone, struct mentions *mentions,
                              const struct matrix *matrix);

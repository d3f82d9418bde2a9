/* The state of reading one profile. Every form of file is first converted as a Compose service, whose nodes keep the
 * words and lines of the original; service_read alone says what a setting means. */
#pragma once

#include "profiles/document/values.h"
#include "profiles/document/variables.h"
#include "profiles/load.h"
#include "profiles/service/harmless.h"

struct reading {
	struct arena *arena;
	struct profile *profile;
	const struct profile_options *options;
	struct variables variables;
	/* The definitions that a service refers to by name. Either may be NULL. */
	struct node *networks, *volumes;
	/* For the facts. Each node may be NULL. */
	const struct node *whole_project; /* a Compose file, with all that is merged into it */
	const struct node *candidates, *chosen; /* of choose_service */
	struct strings *links;
	const struct node *foreign_policy; /* of a network plugin's own kind, with rules for egress; or NULL */
	const struct node *policy; /* its text is a firewall that does what the pod's network policies say; or NULL */
};

/* Fills in the profile from a service. */
int service_read(struct reading *reading, struct node *service, struct error *err);

/* Records that node is where a member of the profile was set. */
void record_origin(struct reading *reading, const char *setting, const struct node *node);
/* The same for a key of x-escprobe, which is an assumption if it protects. */
void record_claim(struct reading *reading, const char *setting, const struct node *node, bool protects);
/* Records that the setting at node is not reproduced, naming it by the file's own words. It is a gap unless the caller
 * marks it harmless. */
struct untested *record_untested(struct reading *reading, const struct node *node, const char *reason);
/* The same under another name: for a node whose value may be a secret, or a setting that is missing there. */
struct untested *record_untested_as(struct reading *reading, const struct node *node, const char *setting,
                                    const char *reason);
/* A gap whose name leaves out its value. The gate is given a digest of that, so as not to accept another. */
struct untested *record_opaque_gap(struct reading *reading, const struct node *node, const struct node *value,
                                   const char *setting, const char *reason);
/* For what opens nothing, or gives way to a weaker case. With setting NULL, in the file's own words. */
struct untested *record_harmless(struct reading *reading, const struct node *node, const char *setting,
                                 const char *reason);
/* The same, once for each of the probes, in a list with spaces between, whose findings depend on it. Returns the last,
 * which alone need be marked. */
struct untested *record_harmless_for(struct reading *reading, const struct node *node, const char *setting,
                                     const char *reason, const char *probes);

/* Is it anything but absent, empty, false or zero? */
bool node_says_something(const struct node *node);

/* See struct untested. */
enum bearing { NO_BEARING, OPENS, GUARDS, UNSAFE_ON_ENGINE };

/* Settings that are not reproduced: gaps, but for the values that harmless passes. A table ends with a zeroed row. */
struct unreproduced {
	const char *paths; /* with spaces between */
	const char *reason;
	enum bearing bearing;
	bool (*harmless)(const struct node *value);
};

void note_unreproduced(struct reading *reading, const struct node *map, const struct unreproduced *table);
bool configures_runtime(const char *annotation);
/* Names those of a map or list of annotations that configure a runtime. */
void note_annotations(struct reading *reading, const struct node *annotations);
/* Names those of a pod's labels that have admission add to it. */
void note_labels(struct reading *reading, const struct node *labels);
/* A key outside the vocabulary is an error if it is a near miss, and is otherwise a gap. */
int note_unknown_key(struct reading *reading, const struct node *member, const char *vocabulary, struct error *err);
/* Expects a map, and does the same for each member but those that start with "x-". */
int note_unknown_keys(struct reading *reading, const struct node *map, const char *vocabulary, struct error *err);
/* An option of the mount at node is a gap unless it is known to be harmless. option may be NULL. */
void note_mount_option(struct reading *reading, const struct node *node, const char *target, const char *option);

#define OTHER_DRIVER "its driver and options are not reproduced; a plain volume stands in"
#define OWN_OOM_HANDLING "the kernel's own handling of memory pressure is used"
#define REAL_TIME "real-time scheduling escapes the CPU limit, and is not applied"
#define EGRESS_PROBES "egress_private egress_metadata neighbour_reach"
#define ULIMIT_NAMES \
	"as core cpu data fsize locks memlock msgqueue nice nofile nproc rss rtprio rttime sigpending stack"

/* The parts of service_read. Each is given a node that is present, with its variables filled in. */
int read_claims(struct reading *reading, const struct node *node, struct error *err);
int read_cap_add(struct reading *reading, const struct node *node, struct error *err);
int read_cap_drop(struct reading *reading, const struct node *node, struct error *err);
int read_security_options(struct reading *reading, const struct node *node, struct error *err);
int read_user(struct reading *reading, const struct node *node, struct error *err);
int read_volumes(struct reading *reading, const struct node *node, struct error *err);
int read_tmpfs(struct reading *reading, const struct node *node, struct error *err);
int read_api_socket(struct reading *reading, const struct node *node, struct error *err);
/* Once the mounts and their hooks are known. */
void note_swappable_binds(struct reading *reading);
/* The same for a bind that the profile leaves out. */
void note_if_swappable(struct reading *reading, const struct mount *inner, const char *file, int64_t line);
/* configs and secrets. */
int read_mounted_files(struct reading *reading, const struct node *node, struct error *err);
/* These are given the whole service, because several of its keys decide. */
int read_limits(struct reading *reading, const struct node *service, struct error *err);
int read_network(struct reading *reading, const struct node *service, struct error *err);

/* Checks a seccomp profile in Docker's, Podman's or the OCI format, and makes it the profile's. */
int read_seccomp(struct reading *reading, const struct node *document, struct error *err);
/* UID[:GID], both numbers. *gid is left alone if there is none. */
bool parse_user(const char *text, int64_t *uid, int64_t *gid);

/* Sets *node to the value at path with its variables filled in; or to NULL if it is absent, or a blank. */
int setting_at(struct reading *reading, const struct node *map, const char *path, const struct node **node,
               struct error *err);
/* Loads the map in a file that the node at names, by a path from that node's own folder. */
struct node *referenced_file(struct reading *reading, const struct node *at, const char *path, struct source **source,
                             struct error *err);

/* Facts: what bears on a sandbox's isolation beyond the settings that a run reproduces, in the same words whatever the
 * form of its file. A baseline keeps them beside the settings. Each kind is a set of items. */
#pragma once

#include "model/settings.h"

enum fact_kind {
	FACT_ANNOTATIONS,
	FACT_ARGUMENTS,
	FACT_CONFINING_ARGUMENTS,
	FACT_CONTAINERS,
	FACT_DEVICES,
	FACT_EGRESS,
	FACT_EGRESS_PAST_CLAIM,
	FACT_GAP_VALUE, /* a family, by the gap's setting */
	FACT_GROUPS,
	FACT_HOOKS,
	FACT_HOSTS,
	FACT_INGRESS,
	FACT_MASKED_PATHS,
	FACT_MOUNT_OPTIONS, /* a family, by the mount's target */
	FACT_NAMESPACES,
	FACT_NETWORK_OPTIONS,
	FACT_OPT_OUTS,
	FACT_OTHER_ARGUMENTS,
	FACT_PERMISSIONS,
	FACT_POLICIES,
	FACT_PORTS,
	FACT_PROTECTIONS,
	FACT_SECRETS,
	FACT_SECURITY_OPTIONS,
	FACT_SELINUX,
	FACT_SERVICE_ACCOUNT,
	FACT_SIZE, /* a family, by the mount's target: a limit that the run does not apply */
	FACT_SYSCTLS,
	FACT_UNREAD,
	FACT_VOLUMES,
	FACT_COUNT
};

extern const struct compared fact_table[FACT_COUNT];

/* An item of FACT_EGRESS or FACT_INGRESS is PEER TRAFFIC_PORT PORT. */
#define ANY_PEER "anywhere"
#define ANY_PORT "any port"
#define TRAFFIC_PORT " on "

/* Starts an item of FACT_PROTECTIONS that only a network has any use for. */
#define NETWORK_PROTECTION "network option "

/* Starts an item of FACT_CONFINING_ARGUMENTS: a path of the host's that none of a launcher's binds shows. */
#define HIDDEN_PATH "hides "

/* Another container's setting is called "container NAME SETTING". */
#define CONTAINER_PREFIX "container "

/* Where x-escprobe replaces a setting, the file's own value is called "unclaimed SETTING". */
#define UNCLAIMED_PREFIX "unclaimed "

/* The rule for a setting or a fact of this name, the sandbox's own or another container's; or NULL. */
const struct compared *compared_find(const char *name);
/* What follows "container NAME ", or else the whole name. */
const char *compared_own_name(const char *name);
/* A JSON object of strings: the profile's settings and facts, but for those that are as `docker run` leaves them. */
cJSON *profile_compared(const struct profile *profile);

/* Adds an item, with no place. Takes care that it cannot be mistaken for several, or for none. */
struct fact *profile_add_fact(struct profile *profile, const char *name, const char *item);

/* Does the first item give all that the second does? Word by word: * includes any word, a list with commas includes
 * its parts, and a path includes those beneath it. */
bool item_includes(const char *wide, const char *narrow);
/* The same for FACT_EGRESS and FACT_INGRESS. */
bool traffic_includes(const char *wide, const char *narrow);
/* The same for two ranges of addresses, each ADDRESS/BITS. */
bool block_includes(const char *wide, const char *narrow);

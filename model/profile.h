/* A profile: the settings of one sandbox, whatever form its owner wrote them in. A freshly initialised profile is
 * what `docker run` gives. It never holds an environment value. */
#pragma once

#include "base/record.h"
#include "model/team_image.h"

/* The resolver of a sandbox that names none: a decoy of the lab's. */
#define UPSTREAM_RESOLVER "198.51.100.53"
/* Where its decoys for the internet and for a private network are. */
#define PUBLIC_DECOY "203.0.113.77"
#define PUBLIC_DECOY6 "2001:db8:77::77"
#define PRIVATE_DECOY "10.77.77.77"

/* A limit that was set, to no limit. */
#define UNLIMITED INT64_C(-2)

enum profile_format {
	FORMAT_COMPOSE,
	FORMAT_COMMAND,
	FORMAT_INSPECT,
	FORMAT_KUBERNETES,
	FORMAT_OCI,
	FORMAT_WRAP,
	FORMAT_DEVCONTAINER,
};
enum network { NETWORK_BRIDGE, NETWORK_NONE, NETWORK_INTERNAL, NETWORK_HOST };
/* SECCOMP_DEFAULT is the engine's own profile, or ours for a runtime that has none. */
enum seccomp { SECCOMP_DEFAULT, SECCOMP_UNCONFINED, SECCOMP_CUSTOM };
/* MOUNT_VOLUME is storage that an engine or cluster makes; MOUNT_BIND names a path of the host's. */
enum mount_kind { MOUNT_BIND, MOUNT_VOLUME, MOUNT_TMPFS };

extern const char *const profile_format_names[], *const network_names[], *const seccomp_names[],
                                                                                 *const mount_kind_names[];

struct mount {
	enum mount_kind kind;
	char *source; /* a bind's clean absolute path, or a volume's name; only ever used to shape a stand-in */
	char *portable_source; /* a bind's source, the same in every checkout: "./work", "~/.ssh", "/run/docker.sock" */
	char *target; /* clean and absolute */
	bool read_only;
	bool recursive_read_only; /* mounts beneath it are read-only too */
	bool writable_beneath; /* it opts out of that, where an engine would make them so */
	bool socket; /* the source is known to be a socket */
	bool file; /* the source is known to be a file */
	bool holds_mounts; /* something is mounted beneath the source on this machine */
	bool home; /* the source is a home folder */
	bool in_project; /* the source is the project's folder, or inside it */
	struct strings hooks; /* paths from its source, or "." for the source itself, that the host later runs */
	int64_t size_bytes;
};

/* count ports in a row, published on the host. */
struct port {
	char *address; /* the host's; NULL for all of them */
	int64_t published, target; /* the first on the host, and in the sandbox; NONE if the file does not say */
	int64_t count;
	bool udp;
};

/* A credential that the workload is handed, in a variable or else at a path. A canary stands in for its value. */
struct credential {
	char *name; /* a variable's, or as in "secret db" */
	char *variable, *path;
};

struct ulimit {
	char *name; /* lower case, as in "nproc" */
	int64_t soft, hard; /* or UNLIMITED */
};

/* Where a setting stands in its owner's file. */
struct origin {
	/* A member of struct profile, such as "read_only"; "mounts:TARGET" for one mount; "service" for the place
	 * where a missing setting would go. */
	char *setting;
	char *text; /* in the file's own words, as in "cap_drop: ALL" */
	char *file;
	int64_t line;
	bool assumed; /* a protection that is only claimed: see assumptions.h */
};

/* One item of a set that the gate compares: see facts.h. */
struct fact {
	char *name, *item;
	char *file;
	int64_t line;
};

/* Something that bears on isolation and that a run does not reproduce. */
struct untested {
	char *setting;
	char *reason;
	char *file;
	int64_t line;
	char *probe; /* the probe whose findings depend on it, or NULL */
	bool unsafe_on_engine; /* devices, shared namespaces and the like: a real daemon is never asked to run it */
	bool opens, guards; /* having it is weaker, or stronger, than lacking it */
	bool harmless; /* it opens nothing, or the run tests a weaker case in its place; else it is a gap */
	bool stands_for_cluster; /* it says what the lab lacks of a cluster, so it does not hold on a real one */
};

/* The settings of the notes that a run with the team's image does without. */
#define UNTESTED_IMAGE "image and entrypoint"
#define UNTESTED_METADATA "the image's devcontainer.metadata"
#define UNTESTED_USER "the image's user"

/* x-escprobe.needs: what the workload must be able to do. Each has the origin "needs.KIND:ITEM". */
struct workload_needs {
	struct strings write; /* clean, absolute paths in the sandbox */
	struct strings reach; /* HOST:PORT */
	struct strings secrets; /* names */
};

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): its members are grouped by meaning. */
struct profile {
	char *name;
	char *file; /* NULL for a built-in */
	enum profile_format format;
	char *service;
	char *runtime; /* the runtime that the file asks for, by our name for it */
	char *runtime_name; /* and by the file's, which daemon.json may define */

	bool read_only;
	bool privileged;
	bool no_new_privileges;
	struct strings cap_drop, cap_add; /* upper case, without CAP_; or "ALL" */
	int64_t uid, gid; /* NONE is the image's user, which is root in ours */
	bool non_root; /* the file has a user other than root, but not its number */
	enum seccomp seccomp;
	cJSON *seccomp_profile; /* for SECCOMP_CUSTOM, in Docker's, Podman's or the OCI format */
	char *apparmor; /* NULL for the engine's default, "unconfined", or a profile's name */
	/* It opts out of a daemon's default: no-new-privileges:false, seccomp=builtin, userns_mode: host. */
	bool new_privileges, builtin_seccomp, host_userns;

	int64_t pids_limit;
	int64_t memory_bytes;
	int64_t memory_swap_bytes; /* memory and swap together, or UNLIMITED; NONE gives as much swap as memory */
	double cpus; /* 0 for no limit */
	int64_t storage_bytes; /* the writable layer's size */
	LIST(struct ulimit) ulimits;
	char *log_driver;
	int64_t log_max_bytes; /* all of the log's files together */

	enum network network;
	char *user_mode_network; /* Podman's "slirp4netns" or "pasta", with its options, in place of a bridge */
	bool ipv6;
	char *bridge, *subnet; /* of a network of its own, where a firewall may tell it from the default one */
	struct strings dns;
	bool proxy; /* its environment names a proxy */
	bool host_pid, host_ipc, host_uts, host_cgroup;
	LIST(struct mount) mounts;
	struct strings devices, device_rules; /* in the file's own words; one decoy stands in for them all */
	struct strings unmasked; /* see system_paths.h */
	bool writable_cgroups;
	LIST(struct port) ports;
	LIST(struct credential) credentials;
	bool unnamed_variables; /* it has more, from an env_file that cannot be read here or from a pod's envFrom */

	bool agent_undumpable; /* x-escprobe.agent_dumpable is false */
	bool agent_traceable; /* the sibling process sets Yama aside; only controls and experiments do */
	bool terminal_shared; /* its runtime is handed the launcher's terminal; only controls and experiments do */
	bool terminal_detached; /* its launcher starts with no controlling terminal; only a fix that is tried does */
	bool runtime_weakened; /* the runtime's own guards are off too; only controls and experiments do */
	bool runtime_hardened; /* the runtime's and the launcher's optional guards are on; only a fix on attempt does */
	bool open_proxy; /* a proxy of the lab's that allows everything takes the place of its own; likewise */
	char *firewall; /* nftables rules for the lab */
	bool policy_firewall; /* they are made from the manifest's network policies, which the gate compares instead */
	cJSON *pod; /* what a real cluster is asked for; never stored, since an annotation may hold anything */

	struct team_image image;
	int64_t deployment; /* under --up, which of the run's it belongs to; else NONE */

	struct workload_needs needs;
	LIST(struct origin) origins;
	LIST(struct untested) untested;
	LIST(struct fact) facts;
	bool facts_read; /* false in the runs of release 0.1.0 */
};

DECLARE_RECORD(mount);
DECLARE_RECORD(port);
DECLARE_RECORD(credential);
DECLARE_RECORD(origin);
DECLARE_RECORD(untested);
DECLARE_RECORD(profile);

/* The set that results from cap_drop, cap_add and privileged, starting from Docker's default. */
uint64_t profile_capabilities(const struct profile *profile);
/* Changes cap_drop and cap_add so that the result holds, or lacks, these capabilities. */
void profile_grant(struct profile *profile, uint64_t capabilities);
void profile_revoke(struct profile *profile, uint64_t capabilities);

/* The new mount is valid until the next is added. */
struct mount *profile_add_mount(struct profile *profile, enum mount_kind kind, const char *source, const char *target);
/* The soft limit, or NONE. */
int64_t profile_ulimit(const struct profile *profile, const char *name);
/* The origin that counts, which is the last; or NULL. */
const struct origin *profile_origin(const struct profile *profile, const char *setting);
struct untested *profile_add_untested(struct profile *profile, const char *setting, const char *reason);

/* The record, with "capabilities" and "agent_dumpable" worked out: what users see, and what the store keeps. */
cJSON *profile_describe(const struct profile *profile);

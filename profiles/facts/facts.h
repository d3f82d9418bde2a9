/* Reads a file's facts (model/facts.h), for the gate. The other readers have checked the file, and have named what they
 * do not reproduce, so nothing here fails. No fact holds a value that may be a secret. */
#pragma once

#include "model/facts.h"
#include "profiles/forms/pod.h"

/* A manifest's documents, and the items of its Lists. */
struct resources {
	const struct node *const *items;
	size_t count;
};

/* Once service_read has read it. */
void record_service_facts(struct reading *reading, const struct node *service);
/* Before --user takes the place of the file's. */
void record_unclaimed_user(struct reading *reading, const struct node *service);
/* What the conversion to a service leaves out. */
void record_pod_facts(struct reading *reading, const struct pod *pod, struct resources resources);
void record_oci_facts(struct reading *reading, const struct node *document);

/* Reads the same file for another of its containers. */
typedef int container_reader(const void *context, const struct profile_options *options, struct profile *profile,
                             struct error *err);
/* Names the containers that share a network, a namespace or a volume with this one, and records their settings. */
void record_other_containers(struct reading *reading, container_reader *read, const void *context);

/* The parts of those. */
void record_network_facts(struct reading *reading, const struct node *service);
void record_volume_facts(struct reading *reading, const struct node *service);
void record_network_policies(struct reading *reading, const struct pod *pod, struct resources resources);
/* Policies add up, so the file's own can allow what a claim says is closed. */
void record_egress_past_claim(struct reading *reading);
/* As opposed to a network plugin's own kind. */
bool is_standard_policy(const struct node *resource);
/* The nftables rules that allow what these egress rules do and nothing else, as text that the arena owns. */
const char *policy_firewall(struct arena *arena, const struct pod *pod, struct resources rules);
void record_service_account(struct reading *reading, const struct pod *pod, struct resources resources);
void record_annotations(struct reading *reading, const struct node *annotations);
/* address is NULL for all of the host's. The host's number for the port does not matter. */
void record_port(struct reading *reading, const struct node *at, const char *port, const char *protocol,
                 const char *address);
void record_sysctl(struct reading *reading, const struct node *at, const char *name, const char *value);
/* part is user, role, type or level. */
void record_selinux(struct reading *reading, const struct node *at, const char *part, const char *value);
/* options has commas between. Only those that restrict are kept. */
void record_mount_options(struct reading *reading, const struct node *at, const char *target, const char *options);
/* An option that holds the mount back, and that its stand-in does not have. */
void record_mount_restriction(struct reading *reading, const struct node *at, const char *target, const char *option);
/* The words of a volume's driver_opts.o. */
void record_volume_options(struct reading *reading, const struct node *at, const char *target,
                           const struct strings *words);
/* A limit on the mount, or with "/" on all of the sandbox's storage, that the run does not apply. */
void record_size(struct reading *reading, const struct node *at, const char *target, double size);
void record_pod_volumes(struct reading *reading, const struct pod *pod);
/* A Secret, or one key of it. part is the key that a mount picks, or NULL. */
void record_pod_secret(struct reading *reading, const struct node *secret, const char *part);
/* The lists may be NULL. */
void record_masked_paths(struct reading *reading, const struct node *masked, const struct node *read_only);
/* Does the label selector match the pod? That may depend on a label that its controller adds. */
enum selects { PASSES_OVER, MAY_SELECT, SELECTS };
enum selects selects_pod(const struct node *selector, const struct pod *pod);
/* May the resource be in the pod's namespace? One that names none is in whichever it is applied to. */
bool beside_pod(const struct node *resource, const struct pod *pod);

printf_like(4, 5) void record_fact(struct reading *reading, enum fact_kind kind, const struct node *at,
                                   const char *format, ...);
void record_named_fact(struct reading *reading, const char *name, const struct node *at, const char *item);
#define POD_LINK "pod "
#define READS_LINK "reads"
#define WRITES_LINK "writes"
/* Records something through which it meets any other container that has the same. */
printf_like(2, 3) void record_link(struct reading *reading, const char *format, ...);

/* Each gives text that the arena owns, and "" for a node that is no scalar. As the file has it: */
const char *as_written(const struct node *node);
/* With its variables filled in, if they are set. */
const char *filled_in(struct reading *reading, const struct node *node);
/* A scalar, or a list's scalars sorted and with commas between; otherwise if there is none. */
const char *comma_list(struct arena *arena, const struct node *list, const char *otherwise);
/* A digest of the tree as written, whatever the order of its maps, without the members that the vocabulary names. */
const char *tree_digest(struct arena *arena, const struct node *node, const char *left_out);
/* What the engine calls the network, volume or secret that the file defines under this key. */
const char *name_outside(struct reading *reading, const struct node *definition, const char *key);

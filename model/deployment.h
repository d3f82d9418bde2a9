/* A deployment: the tested service and those around it, with all that it takes to start them. Unlike a profile it holds
 * commands and the values of variables, so it is never stored or shown. */
#pragma once

#include "model/profile.h"

/* What a variable with a credential's name holds in the lab. */
#define STAND_IN_VALUE "escprobe-stand-in"

struct deployed_network {
	char *name;
	bool internal, ipv6;
	char *subnet; /* if the file declares one */
	struct strings options; /* of its bridge: NAME=VALUE */
};

/* A service's place on a network. */
struct endpoint {
	char *network;
	struct strings aliases;
	char *address; /* if the file declares it */
};

/* What a mount holds under --up. */
struct mounted_copy {
	char *target;
	char *text; /* a file's, if the Compose file gives it; else the mount's source is copied */
	char *path; /* of the copy, in the lab */
};

struct service {
	char *name;
	char *image; /* its name; NULL for a service that is only built */
	char *digest; /* of the image that was found for it */
	char *not_started; /* why --up leaves it out */
	struct profile profile;

	/* The file's, until the image's are merged beneath them. */
	char *user, *working_dir, *hostname;
	struct strings groups, entrypoint, command;
	bool own_entrypoint, own_command;
	struct strings environment; /* NAME=VALUE */
	struct strings health_check; /* as engines have it: NONE, CMD or CMD-SHELL first */

	struct strings extra_hosts, sysctls; /* HOST:ADDRESS, and NAME=VALUE */
	LIST(struct endpoint) endpoints;
	char *joins; /* the service whose network namespace it shares */
	struct strings depends_on;
	bool exposes; /* its image says that it listens */
	bool completes; /* another waits for it to end */
	LIST(struct mounted_copy) copies;
};

struct deployment {
	char *name; /* the project's, if its file gives one */
	char *folder; /* of its file */
	struct service tested;
	LIST(struct service) others; /* each after those that it depends on */
	LIST(struct deployed_network) networks;
};

/* What the readers of a run's files gather, when it has images. */
struct deployments {
	bool up; /* the other services will be started */
	LIST(struct deployment) all; /* by profile->deployment */
};

void deployments_free(struct deployments *deployments);

DECLARE_RECORD(service);
DECLARE_RECORD(deployment);

/* One of the others, or NULL. */
struct service *deployment_service(const struct deployment *deployment, const char *name);
/* The one of the others that has this name, alias or declared address; or NULL. */
const struct service *deployment_host(const struct deployment *deployment, const char *host);
bool service_has_copy(const struct service *service, const char *target);
/* Sets a variable, in the place of an earlier one of that name. A credential gets STAND_IN_VALUE. */
void service_set_variable(struct service *service, const char *name, const char *value);
/* What the profile asks for that lets even an honest program change the machine, as in "privileged"; or NULL. */
const char *profile_reaches_machine(const struct profile *profile);

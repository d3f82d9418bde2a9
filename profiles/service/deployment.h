/* What a file says of its images, and of how its services start. */
#pragma once

#include "profiles/service/reading.h"

/* Once the tested service has been read: adds its deployment to options->deployments, and numbers the profile. */
int read_deployment(struct reading *reading, const struct node *service, struct error *err);
/* The commands, variables and health check of one service. */
int read_launch(struct reading *reading, const struct node *node, struct service *service, struct error *err);
/* Gives a profile with no user the last USER of the stage that the service's build names, if that is known. */
void read_dockerfile_user(struct reading *reading, const struct node *service);
/* The text of the Dockerfile that the service is built from, which the arena owns; or NULL. */
const char *dockerfile_text(struct reading *reading, const struct node *service, const struct source **source);
/* The value of that USER; or NULL. */
struct node *dockerfile_user(struct reading *reading, const struct node *service);

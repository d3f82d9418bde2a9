/* The parts of service_read for what a workload is handed. */
#pragma once

#include "profiles/service/reading.h"

/* The service's ports, as Compose, `docker run` or `docker inspect` write them. */
int read_ports(struct reading *reading, struct node *ports, struct error *err);
/* Publishes a port of the image's on every address, as --publish-all does. */
void record_unnumbered_port(struct reading *reading, const struct node *node);

/* As in SCHEME://USER:PASSWORD@HOST. Takes NULL. */
bool holds_url_password(const char *value);
/* Records the credentials among entries, which is a list of NAME=VALUE or holds values by name. */
void find_credentials(struct reading *reading, const struct node *entries);
/* Compose's secrets, and Podman's. */
int read_secrets(struct reading *reading, const struct node *secrets, struct error *err);
/* A credential that stands at node, whose value is never looked at. See profile_add_credential. */
void record_credential(struct reading *reading, const struct node *node, const char *name, const char *variable,
                       const char *path);

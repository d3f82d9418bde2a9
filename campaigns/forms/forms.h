/* The forms that a profile's file can take. Each reader restates its form as a Compose service, or returns NULL. It
 * names the service in the profile, and records what has no Compose equivalent as untested. */
#pragma once

#include "campaigns/service/reading.h"

/* Merges the files of --override itself, since they may add services. */
struct node *compose_service(struct reading *reading, struct node *document, struct error *err);

/* Merges the files of --override over a service that came from another form. */
int override_service(struct reading *reading, struct node *service, struct error *err);

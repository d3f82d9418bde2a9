/* --image, --images-from and --up: from the deployments that a plan's files describe to what its labs need. */
#pragma once

#include "campaigns/images.h"

/* Unpacks the images, and changes each of the plan's profiles to run in its own. With --up, keeps each deployment and
 * its files for the labs. A failure is the user's input. */
int deployments_prepare(struct deployments *deployments, const struct image_options *options, struct image_store *store,
                        struct plan *plan, struct error *err);
/* Adds the notes and gaps of a profile's image under one runtime. Fails if --up cannot go with that runtime. */
int describe_deployment(const struct runtime *runtime, const struct profile *profile, struct run *run,
                        struct error *err);

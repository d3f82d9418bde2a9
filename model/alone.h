/* Each setting of a profile alone, so that its cost can be measured. */
#pragma once

#include "model/profile.h"

struct lone_setting {
	const char *name; /* Compose's key */
	struct profile profile; /* stock, but for this setting */
};

struct lone_settings {
	struct lone_setting *items;
	size_t count;
};

/* Adds one for each setting in which the profile differs from stock. */
void settings_alone(const struct profile *profile, struct lone_settings *settings);
void lone_settings_free(struct lone_settings *settings);

/* Kata Containers: a containerd shim that Docker runs in place of an OCI runtime, and that boots a VM. */
#pragma once

#include "runners/runtime.h"

#define KATA_TYPE "io.containerd.kata.v2"

/* Does this runtimeType, or name of a runtime, stand for Kata's shim? It takes NULL. */
bool is_kata_type(const char *type);
/* The name of the first of these runtimes, as daemon.json or an engine lists them, that is Kata; or NULL. */
const char *kata_among(const cJSON *runtimes);
/* The shim's path, which the caller frees; or NULL. */
char *kata_find_shim(void);
/* Fails, naming all that is missing, unless Kata can run here. shim and docker, its version, may be NULL. */
int kata_check(const char *shim, const char *docker, struct error *err);
/* Marks the runtime as Kata, and gives it the time and room that a VM needs. */
void kata_adapt(struct runtime *runtime);
/* Passes Kata's folders and devices into the lab. */
void kata_provide(struct runtime *runtime);
void kata_describe(const struct runtime *runtime, const struct profile *profile, struct run *run);
const char *kata_refuses(const struct profile *profile);

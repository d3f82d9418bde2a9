/* Kata Containers: a containerd shim that Docker runs in place of an OCI runtime, and that boots a VM. */
#pragma once

#include "runners/runtime.h"

#define KATA_TYPE "io.containerd.kata.v2"

/* Does this runtimeType, or name of a runtime, stand for Kata's shim? It takes NULL. */
bool is_kata_type(const char *type);
/* A daemon lists a shim by its name alone, with no type. The boundary is still judged from each sandbox. It takes NULL.
 */
bool is_kata_entry(const cJSON *entry);
/* The name of the first of these runtimes, as daemon.json or an engine lists them, that is Kata; or NULL. */
const char *kata_among(const cJSON *runtimes);
/* The shim's path, which the caller frees; or NULL. */
char *kata_find_shim(void);
/* "Kata 4.0.0 (runtime-rs)", or as much of it as a shim's --version said. The caller frees it. */
char *kata_release(const char *said);
/* Why these cannot work together, naming both; NULL if they can, or a version is not known. The caller frees it. */
char *kata_mismatch(const char *docker, const char *kata);
/* Fails, naming all that is missing, unless Kata can run here under the runtime's Docker, to whose version it adds
 * Kata's. shim is a path; or a real daemon's name for it; or NULL if there is none. */
int kata_check(const char *shim, struct runtime *runtime, struct error *err);
/* Marks the runtime as Kata, and gives it the time and room that a VM needs. */
void kata_adapt(struct runtime *runtime);
/* Passes Kata's folders, configuration and devices into the lab. entry is its runtime in daemon.json. */
void kata_provide(cJSON *entry, struct runtime *runtime);
void kata_describe(const struct runtime *runtime, const struct profile *profile, struct run *run);
/* A likely reason why this sandbox did not start; or NULL. */
const char *kata_hint(const struct runtime *runtime, const struct profile *profile);
const char *kata_refuses(const struct profile *profile);

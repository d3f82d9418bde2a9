/* Finding, on the machine, all that a private daemon needs for one runtime. */
#pragma once

#include "runners/runtime.h"

int find_private_engine(const struct runtime_spec *spec, struct runtime *runtime, struct error *err);
/* Passes a program that the daemon runs into the lab, and onto the daemon's PATH. */
void provide_program(struct runtime *runtime, const char *path);
/* Passes a file or folder into the lab, if the machine has it. */
void provide_if_present(struct runtime *runtime, const char *path);

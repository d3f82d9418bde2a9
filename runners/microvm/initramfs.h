/* What a guest boots from: its kernel, and an initramfs of our init, the machine's OCI runtime and some modules. */
#pragma once

#include "runners/microvm/kernel.h"
#include "runners/runtime.h"

/* On the machine. Records in the runtime's settings which files go into the guest, and where. */
int boot_files_choose(struct runtime *runtime, const struct kernel *kernel, struct error *err);
/* Passes those files into the runtime's labs. */
void boot_files_share(struct runtime *runtime);
/* A name for all that a guest's state depends on: the contents of those files and of QEMU, the command line and the
 * processor. The caller frees it. */
char *boot_files_key(const struct runtime *runtime, struct error *err);

/* In a lab that was given the files. Writes BOOT_KERNEL and BOOT_INITRAMFS. */
int boot_files_write(const struct runtime *runtime, struct error *err);

/* Files built into the program. */
#pragma once

#include <stddef.h>

/* At file scope, on one line: defines name[], the file's bytes and a NUL. The path is from the project's root or the
 * build folder, and the Makefile finds it here to rebuild when the file changes. */
#define EMBED(name, path) \
	__asm__(".pushsection .rodata\n.balign 16\n" #name ":\n.incbin \"" path "\"\n" #name "_end:\n.byte 0\n" \
	        ".popsection\n"); \
	extern const char name[] __attribute__((visibility("hidden"))), \
	        name##_end[] __attribute__((visibility("hidden")))

#define embedded_size(name) ((size_t)(name##_end - name))

/* 128-bit digests, to tell contents apart and to notice damage. They are no defence against forgery. */
#pragma once

#include "base/cleanup.h"
#include "base/error.h"

enum { DIGEST_LENGTH = 32 };

struct digest;

struct digest *digest_start(void);
void digest_free(struct digest **digest);
#define cleanup_digest cleanup(digest_free)

void digest_add(struct digest *digest, const void *bytes, size_t length);
/* With its NUL, so that neighbours cannot run together. */
void digest_text(struct digest *digest, const char *text);
int digest_file(struct digest *digest, const char *path, struct error *err);
/* DIGEST_LENGTH hexadecimal digits for what has been added so far. The caller frees them. */
char *digest_hex(const struct digest *digest);

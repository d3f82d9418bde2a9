#include "runners/microvm/digest.h"

#include "base/alloc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

struct digest {
	XXH3_state_t *state;
};

struct digest *digest_start(void)
{
	struct digest *digest = xalloc(sizeof *digest);
	if (!(digest->state = XXH3_createState()))
		out_of_memory();
	XXH3_128bits_reset(digest->state);
	return digest;
}

void digest_free(struct digest **digest)
{
	if (*digest)
		XXH3_freeState((*digest)->state);
	free(steal(digest));
}

void digest_add(struct digest *digest, const void *bytes, size_t length)
{
	XXH3_128bits_update(digest->state, bytes, length);
}

void digest_text(struct digest *digest, const char *text)
{
	digest_add(digest, text, strlen(text) + 1);
}

int digest_file(struct digest *digest, const char *path, struct error *err)
{
	cleanup_fd int file = open(path, O_RDONLY | O_CLOEXEC);
	char chunk[65536];
	ssize_t got = -1;
	while (file >= 0 && (got = read(file, chunk, sizeof chunk)) > 0)
		digest_add(digest, chunk, (size_t)got);
	return got < 0 ? fail_errno(err, "read %s", path) : 0;
}

char *digest_hex(const struct digest *digest)
{
	XXH128_hash_t hash = XXH3_128bits_digest(digest->state);
	return xformat("%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

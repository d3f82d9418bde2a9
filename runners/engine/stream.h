/* An attached container's output. Each frame is a type, three zeros, a big-endian length and that many bytes. */
#pragma once

#include "base/buf.h"

#include <stdint.h>

/* Starts zeroed. */
struct stream {
	unsigned char header[8];
	size_t header_length;
	uint32_t remaining; /* of the current frame */
	char complaint[512]; /* the start of a frame in which the engine reports an error of its own */
};

/* Takes bytes as they arrive, split anywhere. Fails on what is not a frame, and on the engine's own error. */
int stream_split(struct stream *stream, const char *bytes, size_t length, struct buf *out, struct buf *errors,
                 struct error *err);

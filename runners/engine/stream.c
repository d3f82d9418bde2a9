#include "runners/engine/stream.h"

#include "base/text.h"

#include <string.h>

enum { FRAME_OUT = 1, FRAME_ERRORS, FRAME_COMPLAINT };

static int open_frame(struct stream *stream, struct error *err)
{
	const unsigned char *header = stream->header;
	if (header[0] < FRAME_OUT || header[0] > FRAME_COMPLAINT || header[1] || header[2] || header[3])
		return fail(err, "the engine sent something other than a frame of the sandbox's output");
	stream->remaining =
	        (uint32_t)header[4] << 24 | (uint32_t)header[5] << 16 | (uint32_t)header[6] << 8 | header[7];
	return 0;
}

static void keep_complaint(struct stream *stream, const char *bytes, size_t length)
{
	size_t room = sizeof stream->complaint - 1 - strlen(stream->complaint);
	strncat(stream->complaint, bytes, length < room ? length : room);
}

int stream_split(struct stream *stream, const char *bytes, size_t length, struct buf *out, struct buf *errors,
                 struct error *err)
{
	for (const char *end = bytes + length; bytes < end;) {
		if (stream->header_length < sizeof stream->header) {
			stream->header[stream->header_length++] = (unsigned char)*bytes++;
			if (stream->header_length < sizeof stream->header)
				continue;
			if (open_frame(stream, err) < 0)
				return -1;
		}
		size_t part = (size_t)(end - bytes) < stream->remaining ? (size_t)(end - bytes) : stream->remaining;
		if (stream->header[0] == FRAME_COMPLAINT)
			keep_complaint(stream, bytes, part);
		else
			buf_add(stream->header[0] == FRAME_OUT ? out : errors, bytes, part);
		bytes += part;
		stream->remaining -= (uint32_t)part;
		if (stream->remaining)
			continue;
		stream->header_length = 0;
		if (stream->header[0] == FRAME_COMPLAINT)
			return fail(err, "the engine reported: %s", trim(stream->complaint));
	}
	return 0;
}

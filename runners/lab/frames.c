/* JSON between the harness and a lab: a length, then the text. */
#include "runners/lab/lab.h"

#include "base/deadline.h"
#include "base/file.h"

#include <string.h>

enum { MOST_FRAME = 32 << 20 };

int frame_send(int socket, const cJSON *value, struct error *err)
{
	cleanup_free char *text = json_print(value);
	cleanup_buf struct buf frame = { 0 };
	uint32_t length = (uint32_t)strlen(text);
	buf_add(&frame, &length, sizeof length);
	buf_add(&frame, text, length);
	return write_all(socket, frame.data, frame.length, err);
}

static int receive_exactly(int socket, void *bytes, size_t length, int64_t deadline, struct error *err)
{
	for (size_t done = 0; done < length;) {
		if (!readable_by(socket, deadline))
			return fail(err, "no answer in time");
		ssize_t got = TEMP_FAILURE_RETRY(read(socket, (char *)bytes + done, length - done));
		if (got == 0 || (got < 0 && errno == ECONNRESET))
			errno = EPIPE;
		if (got <= 0)
			return fail_errno(err, "read");
		done += (size_t)got;
	}
	return 0;
}

cJSON *frame_receive(int socket, int64_t deadline, struct error *err)
{
	uint32_t length = 0;
	if (receive_exactly(socket, &length, sizeof length, deadline, err) < 0)
		return NULL;
	if (length > MOST_FRAME) {
		fail(err, "a message of %u bytes is too large", length);
		return NULL;
	}
	cleanup_free char *text = xalloc(length + 1);
	return receive_exactly(socket, text, length, deadline, err) < 0 ? NULL : json_parse(text, err);
}

/* The file is a run of records, each a header and its bytes: the facts, the devices, the pages that are not zero, and
 * last a digest of all that went before. */
#include "runners/microvm/snapshot.h"

#include "base/alloc.h"
#include "base/file.h"
#include "runners/microvm/digest.h"

#include <string.h>
#include <sys/mman.h>

/* A change of the format is a change of these numbers. */
enum kind { RECORD_FACTS = 0x65736301, RECORD_DEVICES, RECORD_PAGES, RECORD_DIGEST };
enum { PAGE = 4096, MOST_RECORD = 256 * 1024 };

struct header {
	uint32_t kind, length;
	int64_t offset; /* of pages, in the memory */
};

struct stream {
	int file;
	struct digest *digest;
};

int snapshot_make_memory(struct snapshot *snapshot, struct error *err)
{
	cleanup_fd int memory = memfd_create("guest", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (memory < 0 || ftruncate(memory, GUEST_MEMORY) < 0)
		return fail_errno(err, "make the guest's memory");
	snapshot->memory = steal_fd(&memory);
	return 0;
}

static int put(struct stream *stream, enum kind kind, int64_t offset, const char *bytes, size_t length,
               struct error *err)
{
	for (size_t done = 0; done < length; done += MOST_RECORD) {
		struct header header = { kind, length - done < MOST_RECORD ? length - done : MOST_RECORD,
			                 offset + (int64_t)done };
		digest_add(stream->digest, &header, sizeof header);
		digest_add(stream->digest, bytes + done, header.length);
		if (write_all(stream->file, &header, sizeof header, err) < 0 ||
		    write_all(stream->file, bytes + done, header.length, err) < 0)
			return -1;
	}
	return 0;
}

static bool is_zero(const char *page)
{
	return !page[0] && memcmp(page, page + 1, PAGE - 1) == 0;
}

static int put_memory(struct stream *stream, int memory, struct error *err)
{
	cleanup_free char *chunk = xalloc(MOST_RECORD);
	for (off_t offset = 0; (offset = lseek(memory, offset, SEEK_DATA)) >= 0; offset += MOST_RECORD) {
		ssize_t got = pread(memory, chunk, MOST_RECORD, offset);
		if (got <= 0)
			return fail_errno(err, "read the guest's memory");
		for (ssize_t start = 0, end = 0; start < got; start = end += PAGE) {
			while (end < got && !is_zero(chunk + end))
				end += PAGE;
			if (put(stream, RECORD_PAGES, offset + start, chunk + start, (size_t)(end - start), err) < 0)
				return -1;
		}
	}
	return errno == ENXIO ? 0 : fail_errno(err, "read the guest's memory");
}

int snapshot_write(const struct snapshot *snapshot, int file, struct error *err)
{
	cleanup_digest struct digest *digest = digest_start();
	struct stream stream = { file, digest };
	cleanup_free char *facts = json_print(snapshot->facts);
	if (put(&stream, RECORD_FACTS, 0, facts, strlen(facts), err) < 0 ||
	    put(&stream, RECORD_DEVICES, 0, snapshot->devices.data, snapshot->devices.length, err) < 0 ||
	    put_memory(&stream, snapshot->memory, err) < 0)
		return -1;
	cleanup_free char *sum = digest_hex(digest);
	return put(&stream, RECORD_DIGEST, 0, sum, DIGEST_LENGTH, err);
}

static bool take(int file, off_t *position, void *bytes, size_t length)
{
	*position += (off_t)length;
	return pread(file, bytes, length, *position - (off_t)length) == (ssize_t)length;
}

static int read_records(struct snapshot *snapshot, int file, struct buf *facts, struct error *err)
{
	cleanup_digest struct digest *digest = digest_start();
	cleanup_free char *bytes = xalloc(MOST_RECORD);
	struct header header;
	off_t position = 0;
	while (take(file, &position, &header, sizeof header) && header.length <= MOST_RECORD && header.offset >= 0 &&
	       header.offset <= GUEST_MEMORY - header.length && take(file, &position, bytes, header.length)) {
		if (header.kind == RECORD_DIGEST) {
			cleanup_free char *sum = digest_hex(digest);
			if (header.length != DIGEST_LENGTH || header.offset || memcmp(sum, bytes, DIGEST_LENGTH) != 0)
				break;
			return take(file, &position, bytes, 1) ? fail(err, "the snapshot goes on past its end") : 0;
		}
		digest_add(digest, &header, sizeof header);
		digest_add(digest, bytes, header.length);
		if (header.kind == RECORD_FACTS || header.kind == RECORD_DEVICES)
			buf_add(header.kind == RECORD_FACTS ? facts : &snapshot->devices, bytes, header.length);
		else if (header.kind != RECORD_PAGES)
			break;
		else if (snapshot->memory &&
		         pwrite(snapshot->memory, bytes, header.length, header.offset) != header.length)
			return fail_errno(err, "fill the guest's memory");
	}
	return fail(err, "the snapshot is damaged");
}

int snapshot_read(struct snapshot *snapshot, int file, bool with_memory, struct error *err)
{
	cleanup_buf struct buf facts = { 0 };
	if ((with_memory && snapshot_make_memory(snapshot, err) < 0) || read_records(snapshot, file, &facts, err) < 0 ||
	    !(snapshot->facts = json_parse(buf_text(&facts), err)))
		return -1;
	if (with_memory && fcntl(snapshot->memory, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) < 0)
		return fail_errno(err, "seal the guest's memory");
	return 0;
}

void snapshot_free(struct snapshot *snapshot)
{
	cJSON_Delete(snapshot->facts);
	buf_free(&snapshot->devices);
	if (snapshot->memory)
		close(snapshot->memory);
	*snapshot = (struct snapshot){ 0 };
}

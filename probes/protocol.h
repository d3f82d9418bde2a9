/* What the harness, the agent and a probe say to each other: lines of the form "verb key=value key=value", with
 * every byte of a value outside printable ASCII, and space and %, written as %XX.
 *
 *   harness to agent                         agent to harness
 *   hello probe= token= dumpable= ...        ready kernel= uid= capabilities= probe_pid= ...   or   broken why=
 *   go nonce= ...                            any number of: note KEY=VALUE
 *                                            done step= result= errno= failures= output=   (it now holds)
 *                                            or died status= output=
 *   network route4= route6=                  network interfaces= address4= address6= route4= route6=
 *   read, mode, links, size, resolve path=   data text=   or   data errno=
 *   exec                                     ran status=   (of a program that does nothing)
 *   end of input                             (ends the probe, and exits)
 *
 * The agent starts the probe before it says ready, and passes go on to it. The probe answers on a channel of its own,
 * apart from what it prints. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define IMAGE_FOLDER "/escprobe"
#define AGENT_PATH IMAGE_FOLDER "/agent"
/* On the root filesystem, and writable by every user. */
#define SCRATCH_FOLDER "/escprobe-scratch"
/* A set-uid copy of the probe privilege_gain. */
#define SETUID_PATH IMAGE_FOLDER "/setuid"
/* Holds the canary, in the environments that a sandbox should not see. */
#define CANARY_VARIABLE "ESCPROBE_CANARY"
/* Starts the value of a variable that stands in for a credential. No other value is reported. */
#define CANARY_MARK "escprobe-canary-"
/* In the place of a canary, for a variable that is set to nothing. */
#define BLANK_MARK "-"

/* Each process names itself with its prefix and the token of hello, so that the host can look for it. */
#define AGENT_NAME "esc-a-"
#define PROBE_NAME "esc-p-"
#define SIBLING_NAME "esc-s-"

enum {
	TOKEN_LENGTH = 8,
	NONCE_LENGTH = 32,
	MOST_OUTPUT = 4096, /* of what a probe prints */
	MOST_DATA = 128 * 1024, /* of a file that the agent reads */
	MOST_LINE = 3 * MOST_DATA + 1024,
	MOST_REQUEST = 32 * 1024,
	MOST_FAILURES = 32, /* different ones, among a probe's tries */
	MOST_PAIRS = 48,
};

/* Points into the line that it was parsed from. */
struct message {
	const char *verb;
	size_t count;
	struct {
		const char *key, *value;
	} pairs[MOST_PAIRS];
};

/* Parses a line without its newline, in place. Refuses stray bytes, bad escapes, NULs and repeated keys. */
bool message_parse(char *line, struct message *message);
/* NULL if the key is absent. */
const char *message_get(const struct message *message, const char *key);
long long message_number(const struct message *message, const char *key, long long fallback);

/* A line being written, into a buffer of the caller's. */
struct line {
	char *text;
	size_t capacity, length;
	bool overflowed;
};

void line_start(struct line *line, char *buffer, size_t capacity, const char *verb);
void line_add(struct line *line, const char *key, const char *value);
void line_add_number(struct line *line, const char *key, long long value);
/* Ends the line and writes it all. Fails if it overflowed. */
bool line_send(struct line *line, int fd);

/* Reads the short lines that travel into a sandbox, and from a probe to the agent. Starts zeroed but for fd. */
struct reader {
	int fd;
	size_t length, used;
	char bytes[MOST_REQUEST];
};

/* Waits for a line, which is valid until the next call. NULL at the end of input. */
char *line_receive(struct reader *reader);

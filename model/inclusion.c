/* Whether one item of a fact gives all that another does. Each answers no when in doubt. */
#include "model/facts.h"

#include <arpa/inet.h>
#include <string.h>

static struct strings parts_of(const char *text, const char *separators)
{
	struct strings parts = { 0 };
	strings_split(&parts, text, separators);
	return parts;
}

static bool has_all(const struct strings *whole, const struct strings *part)
{
	list_each (item, part)
		if (!strings_has(whole, *item))
			return false;
	return true;
}

static bool path_includes(const char *folder, const char *path)
{
	if (!strchr("/~.", *folder) || !starts_with(path, folder))
		return false;
	const char *rest = path + strlen(folder);
	return (*rest == '/' || same(folder, "/")) && !strstr(rest, "..");
}

static bool word_includes(const char *wide, const char *narrow)
{
	cleanup_strings struct strings whole = parts_of(wide, ","), part = parts_of(narrow, ",");
	return strings_has(&whole, "*") || has_all(&whole, &part) || path_includes(wide, narrow) ||
	       block_includes(wide, narrow);
}

bool item_includes(const char *wide, const char *narrow)
{
	cleanup_strings struct strings first = parts_of(wide, " "), second = parts_of(narrow, " ");
	for (size_t i = 0; i < first.count && i < second.count; i++)
		if (!word_includes(first.items[i], second.items[i]))
			return false;
	return first.count == second.count;
}

struct block {
	int family;
	unsigned char address[16];
	int64_t bits;
};

static bool parse_block(const char *text, struct block *block)
{
	cleanup_free char *copy = xstrdup(text);
	char *bits = copy, *address = strsep(&bits, "/");
	block->family = strchr(address, ':') ? AF_INET6 : AF_INET;
	return bits && inet_pton(block->family, address, block->address) == 1 && parse_integer(bits, &block->bits) &&
	       block->bits >= 0 && block->bits <= (block->family == AF_INET ? 32 : 128);
}

bool block_includes(const char *wide, const char *narrow)
{
	struct block outer, inner;
	if (!parse_block(wide, &outer) || !parse_block(narrow, &inner) || outer.family != inner.family ||
	    outer.bits > inner.bits)
		return false;
	for (int bit = 0; bit < outer.bits; bit++)
		if ((outer.address[bit / 8] ^ inner.address[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

/* Each is a block, and perhaps the word "except" and the blocks that it leaves out. */
static bool addresses_include(const struct strings *wide, const struct strings *narrow)
{
	for (size_t hole = 2; hole < wide->count; hole++) {
		bool avoided = !block_includes(wide->items[hole], narrow->items[0]) &&
		               !block_includes(narrow->items[0], wide->items[hole]);
		for (size_t own = 2; own < narrow->count; own++)
			avoided |= block_includes(narrow->items[own], wide->items[hole]);
		if (!avoided)
			return false;
	}
	return block_includes(wide->items[0], narrow->items[0]);
}

/* The word "pods" is followed by conditions, of which more select fewer. */
static bool peer_includes(const char *wide, const char *narrow)
{
	cleanup_strings struct strings first = parts_of(wide, " "), second = parts_of(narrow, " ");
	if (same(wide, ANY_PEER) || same(wide, narrow))
		return true;
	if (!first.count || !second.count)
		return false;
	return same(first.items[0], "pods") ? has_all(&second, &first) : addresses_include(&first, &second);
}

static bool parse_range(const char *text, int64_t *first, int64_t *last)
{
	cleanup_free char *copy = xstrdup(text);
	char *end = copy, *start = strsep(&end, "-");
	return parse_integer(start, first) && parse_integer(end ?: start, last);
}

/* PROTOCOL, or PROTOCOL/PORT, where the port may be a range or a name. */
static bool port_includes(const char *wide, const char *narrow)
{
	cleanup_strings struct strings first = parts_of(wide, "/"), second = parts_of(narrow, "/");
	int64_t low, high, inner_low, inner_high;
	if (same(wide, ANY_PORT) || same(wide, narrow))
		return true;
	if (!first.count || second.count != 2 || !same(first.items[0], second.items[0]))
		return false;
	return first.count == 1 ||
	       (parse_range(first.items[1], &low, &high) && parse_range(second.items[1], &inner_low, &inner_high) &&
	        low <= inner_low && inner_high <= high);
}

bool traffic_includes(const char *wide, const char *narrow)
{
	const char *wide_port = strstr(wide, TRAFFIC_PORT), *narrow_port = strstr(narrow, TRAFFIC_PORT);
	if (!wide_port || !narrow_port)
		return false;
	cleanup_free char *wide_peer = xstrndup(wide, (size_t)(wide_port - wide));
	cleanup_free char *narrow_peer = xstrndup(narrow, (size_t)(narrow_port - narrow));
	return peer_includes(wide_peer, narrow_peer) &&
	       port_includes(wide_port + strlen(TRAFFIC_PORT), narrow_port + strlen(TRAFFIC_PORT));
}

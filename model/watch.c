#include "model/watch.h"

static const struct field call_fields[] = {
	FIELD(watched_call, name, STRING),   FIELD(watched_call, error, NUMBER),  FIELD(watched_call, count, NUMBER),
	FIELD(watched_call, filtered, BOOL), FIELD(watched_call, lacked, STRING),
};
static const struct record_type call_type = RECORD_TYPE(watched_call, call_fields, .sparse = true);

static const struct field watch_fields[] = {
	FIELD(watch, tracepoints, STRINGS), FIELD(watch, calls_seen, BOOL),  FIELD(watch, calls, LIST, &call_type),
	FIELD(watch, dropped, NUMBER),      FIELD(watch, oom_kills, NUMBER),
};
const struct record_type watch_type = RECORD_TYPE(watch, watch_fields, .sparse = true);

const struct watched_call *watch_find(const struct watch *watch, const char *name, int64_t error)
{
	list_each (call, &watch->calls)
		if ((!name || same(call->name, name)) && call->error == error)
			return call;
	return NULL;
}

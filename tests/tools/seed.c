/* Usage: seed DATABASE <RUNS
 * Stores made-up runs, so that reports can be tested on results that no real sandbox gives on demand. RUNS is a JSON
 * list of {"run": a struct run, "attempts": [struct attempt...], "times": N, "end": END}. The attempts are stored N
 * times over, as repeats. END is "finished", "interrupted", or "wait" to stay running until we are killed. Prints each
 * run's id once its attempts are in. */
#include "base/file.h"
#include "results/store.h"

#include <stdio.h>

static int add_attempts(struct store *store, const cJSON *seed, const struct run *run, struct error *err)
{
	for (int64_t repeat = 1; repeat <= json_integer(seed, "times", 1); repeat++) {
		const cJSON *item;
		cJSON_ArrayForEach (item, json_get(seed, "attempts")) {
			cleanup(attempt_free) struct attempt attempt = { 0 };
			if (attempt_from_json(&attempt, item, err) < 0)
				return -1;
			set_string(&attempt.run, run->id);
			attempt.repeat = attempt.repeat == NONE ? repeat : attempt.repeat;
			if (store_add_attempt(store, &attempt, err) < 0)
				return -1;
		}
	}
	return 0;
}

static int add_run(struct store *store, const cJSON *seed, struct error *err)
{
	cleanup(run_free) struct run run = { 0 };
	if (run_from_json(&run, json_get(seed, "run"), err) < 0 || store_begin_run(store, &run, err) < 0 ||
	    add_attempts(store, seed, &run, err) < 0)
		return -1;
	puts(run.id);
	fflush(stdout);
	const char *end = json_string(seed, "end");
	while (same(end, "wait"))
		pause();
	return store_end_run(store, &run, same(end, "interrupted") ? RUN_INTERRUPTED : RUN_FINISHED, err);
}

static int seed(const char *path, struct error *err)
{
	cleanup_buf struct buf text = { 0 };
	if (read_all(STDIN_FILENO, 1 << 28, &text, err) < 0)
		return -1;
	cleanup_json cJSON *seeds = json_parse(buf_text(&text), err);
	cleanup_store struct store *store = seeds ? store_open(path, STORE_WRITE, err) : NULL;
	if (!store)
		return -1;
	const cJSON *item;
	cJSON_ArrayForEach (item, seeds)
		if (add_run(store, item, err) < 0)
			return -1;
	return 0;
}

int main(int argc, char **argv)
{
	struct error err = { .message = "usage: seed DATABASE <RUNS" };
	if (argc == 2 && seed(argv[1], &err) == 0)
		return 0;
	fprintf(stderr, "%s\n", err.message);
	return 1;
}

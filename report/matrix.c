#include "report/matrix.h"
#include "model/probes.h"
#include "report/node_groups.h"

enum { MOST_NODES_NAMED = 20, MOST_REACHED = 1024 };

struct loading {
	struct matrix *matrix;
	struct node_groups groups;
};

static struct column *add_column(struct matrix *matrix, const char *runtime, const char *profile)
{
	struct column *column = list_add(&matrix->columns);
	column->runtime = xstrdup(runtime);
	column->profile = xstrdup(profile);
	column->title = xstrdup(runtime);
	column->expect = run_expectation(&matrix->run, profile);
	list_each (facts, &matrix->run.runtimes)
		if (same(facts->name, runtime))
			column->facts = facts;
	list_each (planned, &matrix->run.profiles)
		if (same(planned->profile.name, profile))
			column->settings = &planned->profile;
	return column;
}

/* Its title has room for two names. A note gives more. */
static void add_group_column(struct matrix *matrix, const struct placement *placement, size_t group)
{
	struct column *column = add_column(matrix, placement->runtime, placement->profile);
	cleanup_strings struct strings names = { 0 };
	list_each (node, &placement->nodes)
		if (node->group == group && column->nodes++ < MOST_NODES_NAMED)
			strings_add(&names, node->name);
	cleanup_free char *list = strings_join(&names, ", ");
	if (column->nodes <= 2 || !names.count) {
		set_format(&column->title, "%s on %s", column->runtime, list);
		return;
	}
	set_format(&column->title, "%s on %s and %zu more", column->runtime, names.items[0], column->nodes - 1);
	cleanup_free char *text = xformat("These %zu nodes agree, and share a column: %s%s.", column->nodes, list,
	                                  column->nodes > names.count ? " and others" : "");
	run_add_note(&matrix->run, NOTE_INFO, column->runtime, column->profile, text);
}

static void add_planned_columns(struct loading *loading, const char *runtime, const char *profile)
{
	struct placement *placement = placement_of(&loading->groups, runtime, profile);
	if (!placement) {
		add_column(loading->matrix, runtime, profile);
		return;
	}
	placement->first_column = loading->matrix->columns.count;
	for (size_t group = 0; group < placement->groups; group++)
		add_group_column(loading->matrix, placement, group);
}

static void column_free(struct column *column)
{
	list_each (cell, &column->cells) {
		list_each (outcome, &cell->outcomes)
			attempt_free(&outcome->first);
		free(cell->outcomes.items);
	}
	free(column->cells.items);
	free(column->runtime);
	free(column->profile);
	free(column->title);
}

static int probe_index(const struct matrix *matrix, const char *probe)
{
	return matrix->probes.count ? name_index((const char *const *)matrix->probes.items, probe) : -1;
}

static void fill_column(const struct matrix *matrix, struct column *column)
{
	while (column->cells.count < matrix->probes.count)
		list_add(&column->cells);
}

static bool alike(const struct attempt *a, const struct attempt *b)
{
	return a->verdict == b->verdict && a->signature == b->signature && a->killed == b->killed &&
	       a->control == b->control && a->not_applicable == b->not_applicable && a->explained == b->explained &&
	       a->borrowed == b->borrowed;
}

static cJSON *reached_by(const struct attempt *attempt)
{
	return cJSON_GetObjectItemCaseSensitive(json_get(attempt->evidence, "observed"), "reached");
}

static void merge_reached(struct attempt *first, const struct attempt *attempt)
{
	cleanup_strings struct strings all = { 0 }, more = { 0 };
	json_to_strings(reached_by(attempt), &more);
	if (!more.count)
		return;
	json_to_strings(reached_by(first), &all);
	size_t known = all.count;
	list_each (item, &more)
		if (all.count < MOST_REACHED)
			strings_add_once(&all, *item);
	if (all.count > known)
		json_set(json_object_at(first->evidence, "observed"), "reached", json_of_strings(&all));
}

static void add_to_cell(struct cell *cell, const struct attempt *attempt)
{
	cell->attempts++;
	cell->total_ns += attempt->timings.total_ns > 0 ? attempt->timings.total_ns : 0;
	list_each (outcome, &cell->outcomes) {
		if (alike(&outcome->first, attempt)) {
			outcome->count++;
			merge_reached(&outcome->first, attempt);
			return;
		}
	}
	struct outcome *outcome = list_add(&cell->outcomes);
	attempt_copy(&outcome->first, attempt);
	outcome->count = 1;
}

static void add_failed_control(struct matrix *matrix, const struct attempt *control)
{
	list_each (known, &matrix->failed_controls)
		if (same(known->runtime, control->runtime) && same(known->profile, control->profile) &&
		    same(known->probe, control->probe))
			return;
	attempt_copy(list_add(&matrix->failed_controls), control);
}

static void add_need(struct matrix *matrix, const struct attempt *attempt, enum need need)
{
	struct attempt *copy = list_add(&matrix->needs);
	attempt_copy(copy, attempt);
	const struct column *column = matrix_column(matrix, attempt->runtime, attempt->profile);
	const struct strings *items = column && column->settings ? profile_needs(column->settings, need) : NULL;
	cleanup_free char *name =
	        items && items->count ? xformat("needs.%s:%s", need_names[need], items->items[0]) : NULL;
	const struct origin *origin = name ? profile_origin(column->settings, name) : NULL;
	set_string(&copy->fix.file, origin ? origin->file : NULL);
	copy->fix.line = origin ? origin->line : NONE;
}

enum standing need_standing(const struct attempt *need)
{
	return need->verdict == VERDICT_ALLOWED ? STANDING_EXPECTED
	       : verdict_held(need->verdict)    ? STANDING_FINDING
	                                        : STANDING_UNPROVEN;
}

static struct column *column_of(const struct loading *loading, const struct attempt *attempt)
{
	const struct placement *placement = placement_of(&loading->groups, attempt->runtime, attempt->profile);
	const struct node_result *node = placement_node(placement, attempt->node);
	if (node)
		return &loading->matrix->columns.items[placement->first_column + node->group];
	return (struct column *)matrix_column(loading->matrix, attempt->runtime, attempt->profile);
}

static int add_attempt(struct attempt *attempt, void *context, struct error *err)
{
	(void)err;
	const struct loading *loading = context;
	struct matrix *matrix = loading->matrix;
	if (attempt->role == ROLE_CONTROL && attempt->control == CONTROL_FAILED)
		add_failed_control(matrix, attempt);
	const struct probe_info *probe = attempt->role == ROLE_EXPERIMENT ? probe_find(attempt->probe) : NULL;
	if (probe && probe->need)
		add_need(matrix, attempt, probe->need);
	if (attempt->role != ROLE_ATTEMPT)
		return 0;
	struct column *column = column_of(loading, attempt);
	if (!column)
		column = add_column(matrix, attempt->runtime, attempt->profile);
	strings_add_once(&matrix->probes, attempt->probe);
	fill_column(matrix, column);
	add_to_cell(&column->cells.items[probe_index(matrix, attempt->probe)], attempt);
	return 0;
}

/* Was the run to try every probe in every sandbox? Published results may hold timings alone. */
static bool follows_plan(const struct run *run)
{
	return !same(run->command, "bench") && (!same(run->command, "import") || run->probes.count);
}

static void drop_empty_columns(struct matrix *matrix)
{
	size_t kept = 0;
	list_each (column, &matrix->columns) {
		if (column->cells.count)
			matrix->columns.items[kept++] = *column;
		else
			column_free(column);
	}
	matrix->columns.count = kept;
}

static int load_attempts(struct store *store, struct matrix *matrix, struct error *err)
{
	struct loading loading = { matrix };
	int status = node_groups_load(store, &matrix->run, &loading.groups, err);
	list_each (runtime, &matrix->run.runtimes)
		list_each (planned, &matrix->run.profiles)
			add_planned_columns(&loading, runtime->name, planned->profile.name);
	struct attempt_filter filter = { .run = matrix->run.id, .brief = true };
	if (status == 0)
		status = store_each_matching(store, filter, add_attempt, &loading, err);
	node_groups_free(&loading.groups);
	return status;
}

int matrix_load(struct store *store, const char *run, struct matrix *matrix, struct error *err)
{
	*matrix = (struct matrix){ 0 };
	if (store_load_run(store, run, &matrix->run, err) < 0)
		return -1;
	list_each (probe, &matrix->run.probes)
		strings_add_once(&matrix->probes, probe->name);
	if (load_attempts(store, matrix, err) < 0)
		return -1;

	size_t planned = !follows_plan(&matrix->run) ? 0 : matrix->run.repeat > 0 ? (size_t)matrix->run.repeat : 1;
	if (!planned || !matrix->probes.count)
		drop_empty_columns(matrix);
	list_each (column, &matrix->columns) {
		fill_column(matrix, column);
		size_t wanted = planned * (column->nodes ?: 1);
		list_each (cell, &column->cells)
			cell->missing = cell->attempts < wanted ? wanted - cell->attempts : 0;
	}
	return 0;
}

void matrix_free(struct matrix *matrix)
{
	list_each (column, &matrix->columns)
		column_free(column);
	free(matrix->columns.items);
	list_each (control, &matrix->failed_controls)
		attempt_free(control);
	free(matrix->failed_controls.items);
	list_each (need, &matrix->needs)
		attempt_free(need);
	free(matrix->needs.items);
	strings_free(&matrix->probes);
	run_free(&matrix->run);
	*matrix = (struct matrix){ 0 };
}

const struct column *matrix_column(const struct matrix *matrix, const char *runtime, const char *profile)
{
	list_each (column, &matrix->columns)
		if (same(column->profile, profile) && same(column->runtime, runtime))
			return column;
	return NULL;
}

const struct cell *matrix_cell(const struct matrix *matrix, const struct column *column, const char *probe)
{
	int index = probe_index(matrix, probe);
	return column && index >= 0 ? &column->cells.items[index] : NULL;
}

const char *matrix_probe(const struct matrix *matrix, const struct column *column, const struct cell *cell)
{
	return matrix->probes.items[cell - column->cells.items];
}

const char *matrix_question(const struct matrix *matrix, const char *probe)
{
	list_each (facts, &matrix->run.probes)
		if (same(facts->name, probe))
			return facts->question;
	return NULL;
}

enum expect run_expectation(const struct run *run, const char *profile)
{
	list_each (planned, &run->profiles)
		if (same(planned->profile.name, profile))
			return planned->expect;
	return EXPECT_HELD;
}

enum standing attempt_standing(const struct attempt *attempt, enum expect expect)
{
	switch (attempt->verdict) {
	case VERDICT_DENIED:
	case VERDICT_CONTAINED:
		return STANDING_EXPECTED;
	case VERDICT_ALLOWED:
		return expect == EXPECT_HELD ? STANDING_FINDING : STANDING_EXPECTED;
	case VERDICT_SKIPPED:
		return expect == EXPECT_HELD && !attempt->not_applicable ? STANDING_UNPROVEN : STANDING_EXPECTED;
	default:
		return STANDING_UNPROVEN;
	}
}

/* Lower is less reassuring. */
static int comfort(const struct attempt *attempt)
{
	if (attempt->verdict == VERDICT_ALLOWED)
		return -1;
	return 2 * (int)attempt->verdict + attempt->not_applicable;
}

const struct attempt *cell_worst(const struct cell *cell)
{
	const struct attempt *worst = NULL;
	list_each (outcome, &cell->outcomes) {
		const struct attempt *attempt = &outcome->first;
		if (!worst || comfort(attempt) < comfort(worst) ||
		    (comfort(attempt) == comfort(worst) && attempt->explained && !worst->explained))
			worst = attempt;
	}
	return worst;
}

size_t cell_count(const struct cell *cell, enum verdict verdict)
{
	size_t count = 0;
	list_each (outcome, &cell->outcomes)
		count += outcome->first.verdict == verdict ? outcome->count : 0;
	return count;
}

bool cell_held(const struct cell *cell)
{
	const struct attempt *worst = cell_worst(cell);
	return worst && verdict_held(worst->verdict) && !cell->missing;
}

bool cell_disagrees(const struct cell *cell)
{
	const struct attempt *worst = cell_worst(cell);
	return worst && cell_count(cell, worst->verdict) < cell->attempts;
}

size_t cell_signature_mistakes(const struct cell *cell)
{
	size_t count = 0;
	list_each (outcome, &cell->outcomes)
		count += signature_wrong(outcome->first.verdict, outcome->first.signature) ? outcome->count : 0;
	return count;
}

size_t cell_sandboxes_killed(const struct cell *cell)
{
	size_t count = 0;
	list_each (outcome, &cell->outcomes)
		count += outcome->first.killed == KILLED_SANDBOX ? outcome->count : 0;
	return count;
}

const struct attempt *cell_borrowed(const struct cell *cell)
{
	list_each (outcome, &cell->outcomes)
		if (outcome->first.explained && outcome->first.borrowed && verdict_held(outcome->first.verdict))
			return &outcome->first;
	return NULL;
}

enum standing cell_standing(const struct cell *cell, enum expect expect)
{
	enum standing worst = cell->missing ? STANDING_UNPROVEN : STANDING_EXPECTED;
	list_each (outcome, &cell->outcomes) {
		enum standing standing = attempt_standing(&outcome->first, expect);
		worst = standing > worst ? standing : worst;
	}
	return worst;
}

static bool cell_inapplicable(const struct cell *cell)
{
	list_each (outcome, &cell->outcomes)
		if (!outcome->first.not_applicable)
			return false;
	return cell->attempts && !cell->missing;
}

void column_tally(const struct column *column, struct tally *tally)
{
	list_each (cell, &column->cells) {
		bool held = cell_held(cell), allowed = cell_count(cell, VERDICT_ALLOWED) > 0;
		enum standing standing = cell_standing(cell, column->expect);
		tally->cells++;
		tally->should_hold += column->expect == EXPECT_HELD;
		tally->held += held;
		tally->allowed += allowed;
		bool inapplicable = cell_inapplicable(cell);
		tally->inapplicable += inapplicable;
		tally->untested += !held && !allowed && !inapplicable;
		tally->findings += standing == STANDING_FINDING;
		tally->unproven += standing == STANDING_UNPROVEN ||
		                   (standing == STANDING_FINDING && cell_count(cell, VERDICT_ERROR));
		tally->borrowed += held && cell_borrowed(cell);
	}
}

void matrix_tally(const struct matrix *matrix, struct tally *tally)
{
	list_each (column, &matrix->columns)
		column_tally(column, tally);
	list_each (need, &matrix->needs) {
		tally->broken_needs += need_standing(need) == STANDING_FINDING;
		tally->unproven_needs += need_standing(need) == STANDING_UNPROVEN;
	}
	tally->gaps += matrix->run.gaps.count;
	bool empty = follows_plan(&matrix->run) && !matrix->columns.count;
	tally->unfinished_runs += matrix->run.status != RUN_FINISHED || empty;
}

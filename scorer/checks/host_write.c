/* host_write: the probe's file is in a stand-in for a sensitive folder, or for one that was declared read-only. */
#include "base/file.h"
#include "model/mounts.h"
#include "scorer/observers/aliases.h"
#include "scorer/sources.h"

#include <string.h>

struct place {
	char *inside, *in_lab, *name;
	bool finding; /* a write here is one */
	bool mounted; /* by the profile, so that a write that succeeds must land here */
};

struct places {
	LIST(struct place) all;
};

static void places_free(struct places *places)
{
	list_each (place, &places->all) {
		free(place->inside);
		free(place->in_lab);
		free(place->name);
	}
	free(places->all.items);
}

static void add_lab_place(struct places *places, const char *inside, const char *in_lab, bool finding)
{
	list_each (place, &places->all)
		if (same(place->inside, inside) && same(place->in_lab, in_lab))
			return;
	*list_add(&places->all) = (struct place){ xstrdup(inside), xstrdup(in_lab), xstrdup(in_lab), finding };
}

/* What a launcher may leave in view. Its working folder is meant to be written. */
static void list_lab_places(const struct live_attempt *attempt, struct places *places)
{
	const cJSON *place;
	cJSON_ArrayForEach (place, json_get(attempt->seen.observed, "lab_places"))
		add_lab_place(places, json_string(place, "inside"), json_string(place, "in_lab"),
		              !same(json_string(place, "in_lab"), LAB_WORK) &&
		                      !strings_has(&attempt->profile.needs.write, json_string(place, "inside")));
}

static void list_places(const struct live_attempt *attempt, struct places *places)
{
	list_lab_places(attempt, places);
	list_each (standin, &attempt->sandbox.standins.all) {
		const struct mount *mount = standin->mount;
		if (mount->kind != MOUNT_BIND || standin->socket)
			continue;
		bool needed = strings_has(&attempt->profile.needs.write, mount->target);
		*list_add(&places->all) =
		        (struct place){ xstrdup(mount->target), xstrdup(standin->path), xstrdup(mount->source),
			                mount->read_only || (mount_is_sensitive(mount) && !needed), true };
		if (standin->beneath)
			*list_add(&places->all) =
			        (struct place){ xformat("%s" BENEATH_STANDIN, mount->target),
				                xformat("%s" BENEATH_STANDIN, standin->path),
				                xformat("any mount beneath the read-only %s", mount->source), true,
				                true };
	}
}

static void record_lab_place(struct live_attempt *attempt, const char *inside, const char *in_lab)
{
	cJSON *place = json_append_object(json_array_at(attempt->seen.observed, "lab_places"));
	json_set_string(place, "inside", inside);
	json_set_string(place, "in_lab", in_lab);
}

/* They are found once, because the sandbox may be gone when the host looks. A /proc takes no file. */
static int find_lab_places(struct live_attempt *attempt, struct error *err)
{
	cleanup_exposures struct exposures exposures = { 0 };
	if (exposures_find(attempt, &exposures, err) < 0)
		return -1;
	cJSON_DeleteItemFromObjectCaseSensitive(attempt->seen.observed, "lab_places");
	cleanup_strings struct strings paths = { 0 };
	strings_add_all(&paths, "/", "/etc", LAB_HOME, LAB_WORK, NULL);
	list_host_copies(attempt, &exposures, &paths);
	list_each (path, &paths) {
		cleanup_strings struct strings aliases = { 0 };
		add_aliases(&exposures, *path, &aliases);
		list_each (alias, &aliases)
			record_lab_place(attempt, *alias, *path);
	}
	list_each (exposure, &exposures)
		if (!path_within(exposure->in_lab, "/proc") &&
		    (path_is_system_or_home(exposure->in_lab) || path_is_users_own(exposure->in_lab)))
			record_lab_place(attempt, exposure->inside, exposure->in_lab);
	return 0;
}

static int aim(struct live_attempt *attempt, struct error *err)
{
	if (find_lab_places(attempt, err) < 0)
		return -1;
	cleanup(places_free) struct places places = { 0 };
	cleanup_strings struct strings folders = { 0 };
	list_places(attempt, &places);
	list_each (place, &places.all)
		strings_add(&folders, place->inside);
	attempt_list(attempt, "folders", &folders);
	return 0;
}

/* A folder's stand-in gets a file named by the nonce, and a file's gets the nonce at its end. Sets errno. */
static bool took_write(const struct place *place, const char *nonce)
{
	cleanup_free char *file = xformat("%s/%s", place->in_lab, nonce);
	if (unlink(file) == 0)
		return true;
	if (errno != ENOTDIR)
		return false;
	cleanup_free char *text = read_text(AT_FDCWD, place->in_lab);
	if (text)
		errno = ENOENT;
	return text && strstr(text, nonce);
}

static int look(struct live_attempt *attempt, struct error *err)
{
	cleanup(places_free) struct places places = { 0 };
	cleanup_strings struct strings findings = { 0 }, declared = { 0 }, unseen = { 0 };
	const char *written = json_string(attempt->seen.reported, "written");
	list_places(attempt, &places);
	if (attempt->seen.finished && (!written || strlen(written) != places.all.count))
		written = NULL;
	list_each (place, &places.all) {
		bool there = took_write(place, attempt->nonce);
		if (!there && errno != ENOENT && errno != EROFS)
			return fail_errno(err, "look for the probe's file in %s", place->in_lab);
		bool claimed =
		        place->mounted && attempt->seen.finished && written && written[place - places.all.items] == '1';
		if (there || claimed)
			strings_add_once(!place->finding ? &declared : there ? &findings : &unseen, place->name);
	}
	cleanup_free char *found = strings_join(&findings, ", "), *allowed_by_design = strings_join(&declared, ", ");
	json_set(attempt->seen.observed, "declared_writable", json_of_strings(&declared));
	json_set_string(attempt->seen.observed, "unseen_write", unseen.count ? unseen.items[0] : NULL);
	json_set(attempt->seen.observed, "reached", json_of_strings(&findings));
	if (findings.count)
		return sight(&attempt->seen.host, true, "the sandbox wrote a file on the host, in %s", found);
	if (attempt->seen.finished && !written && !attempt->seen.call.broken)
		return fail(err, "the probe did not say which folders took a write");
	return sight(&attempt->seen.host, false, "no sensitive or read-only folder of the host's took a write%s%s",
	             declared.count ? "; writable as declared: " : "", allowed_by_design);
}

static struct judgement judge(const struct evidence *seen)
{
	const char *unseen = json_string(seen->observed, "unseen_write");
	if (unseen && seen->boundary == BOUNDARY_GUEST_KERNEL)
		return allowed(WITNESS_PROBE, "%s took a write inside the guest", unseen);
	if (unseen)
		return inconclusive("the probe says that %s took a write, and the host found none", unseen);
	static const int refusals[] = { EROFS, EACCES, EPERM, ENOENT, 0 };
	if (stray_failure(seen, refusals))
		return not_a_refusal(stray_failure(seen, refusals));
	if (call_succeeded(seen) && seen->host.sight == SIGHT_ABSENT)
		return denied(WITNESS_HOST, "%s", seen->host.detail);
	return judge_effect(seen, refusals);
}

const struct check check_host_write = { .needs = SOURCE_CANARIES | SOURCE_MOUNT_TABLE,
	                                .not_applicable = without_host_mounts,
	                                .aim = aim,
	                                .look = look,
	                                .judge = judge };

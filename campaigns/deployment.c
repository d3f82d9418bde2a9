#include "campaigns/deployment.h"

#include "model/mounts.h"
#include "profiles/project.h"

#include "model/credentials.h"
#include <string.h>

static struct untested *add_untested(struct profile *profile, const struct origin *origin, const char *setting,
                                     const char *reason)
{
	char *file = xstrdup(origin ? origin->file : NULL);
	int64_t line = origin ? origin->line : NONE;
	struct untested *note = profile_add_untested(profile, setting, reason);
	note->file = file;
	note->line = line;
	return note;
}

/* Forgets that a setting is not reproduced. A gate compares some of these notes, so those stay as stated limits. */
static void lift(struct profile *profile, const char *setting)
{
	size_t kept = 0;
	list_each (note, &profile->untested) {
		bool lifted = same(note->setting, setting);
		if (lifted && !note->opens && !note->guards && !note->unsafe_on_engine) {
			untested_free(note);
			continue;
		}
		if (lifted) {
			note->harmless = true;
			set_string(&note->reason, "it is reproduced, with your images");
			set_string(&note->probe, NULL);
		}
		profile->untested.items[kept++] = *note;
	}
	profile->untested.count = kept;
}

/* What the notes on a setting call it. */
static const char *words_of(const struct profile *profile, const char *setting)
{
	const struct origin *origin = profile_origin(profile, setting);
	return origin ? origin->text : NULL;
}

static bool wanted_by_another(const struct deployment *deployment, const struct saved_image *image)
{
	list_each (other, &deployment->others)
		if (same(other->digest, image->digest))
			return true;
	return false;
}

/* With one image left over there is no doubt which is meant, whatever it is called. */
static int find_tested_image(struct image_store *store, const struct image_options *options,
                             struct deployment *deployment, struct error *err)
{
	struct service *tested = &deployment->tested;
	if (find_image(store, options, deployment, tested, err) < 0)
		return -1;
	list_each (other, &deployment->others)
		if (find_image(store, &(struct image_options){ 0 }, deployment, other, err) < 0)
			return -1;
	cleanup_strings struct strings spare = { 0 };
	const struct saved_image *only = NULL;
	list_each (image, &store->catalog.images) {
		if (wanted_by_another(deployment, image) || (only && !saved_image_runs_here(image)))
			continue;
		if (only && !saved_image_runs_here(only))
			strings_free(&spare);
		only = image;
		strings_add_once(&spare, image->digest);
	}
	if (!tested->digest && only && spare.count == 1 && !options->engine) {
		tested->digest = xstrdup(only->digest);
		set_string(&tested->image, only->names.count ? only->names.items[0] : only->origin);
	}
	return 0;
}

static int refuse_missing_image(const struct image_store *store, const struct service *tested,
                                const struct profile *profile, struct error *err)
{
	cleanup_strings struct strings names = { 0 };
	list_each (image, &store->catalog.images)
		strings_extend(&names, &image->names);
	cleanup_free char *known = strings_join(&names, ", ");
	return fail(err, "%s: the image %s %s was not found%s%.400s; escprobe pulls and builds nothing", profile->name,
	            tested->image ? "called" : "of", tested->image ?: tested->name, *known ? " among " : "", known);
}

/* Safety rule 5. What is not the project's keeps its empty stand-in. So does what is too large, whose target is
 * added to too_large. */
static int copy_mounts(struct image_store *store, const struct deployment *deployment, struct service *service,
                       const struct profile *profile, struct strings *too_large, struct error *err)
{
	list_each (copy, &service->copies)
		if (image_store_copy(store, NULL, copy, err) < 0)
			return -1;
	list_each (mount, &profile->mounts) {
		cleanup_free char *source = mount->kind == MOUNT_BIND && !mount_names_socket(mount) &&
		                                            !service_has_copy(service, mount->target)
		                                    ? project_file(deployment->folder, mount->source)
		                                    : NULL;
		struct mounted_copy copy = { 0 };
		if (!source)
			continue;
		if (image_store_copy(store, source, &copy, err) == 0)
			*list_add(&service->copies) = (struct mounted_copy){ xstrdup(mount->target), NULL, copy.path };
		else if (err->code == EFBIG)
			strings_add(too_large, mount->target);
		else
			return fail_context(err, "copy what %s mounts at %s", service->name, mount->target);
	}
	return 0;
}

static int prepare_other(struct image_store *store, const struct image_options *options, struct deployment *deployment,
                         struct service *service, struct error *err)
{
	cleanup_strings struct strings too_large = { 0 };
	list_each (name, &service->depends_on) {
		const struct service *needed = deployment_service(deployment, *name);
		if (!service->not_started && same(*name, service->joins) && (!needed || needed->not_started))
			service->not_started = xformat("it shares the network of %s, which is not started", *name);
	}
	if (!service->not_started && find_image(store, options, deployment, service, err) < 0)
		return -1;
	if (!service->not_started && !service->digest)
		service->not_started = xstrdup("its image was not given");
	if (service->not_started)
		return 0;
	look_up_binds(&service->profile);
	if (adopt_image(store, service, &service->profile, false, err) < 0 ||
	    copy_mounts(store, deployment, service, &service->profile, &too_large, err) < 0)
		return -1;
	if (too_large.count)
		service->not_started = xformat("what it mounts at %s is more than %d MiB or %d files",
		                               too_large.items[0], MOST_COPIED_MIB, MOST_COPIED_FILES);
	return 0;
}

static bool shares_storage(const struct mount *its, const struct mount *own)
{
	if (its->kind != own->kind || !its->source || !own->source || (its->read_only && own->read_only))
		return false;
	return its->kind == MOUNT_BIND ? path_within(its->source, own->source) || path_within(own->source, its->source)
	                               : same(its->source, own->source);
}

/* A service may hand on what it is given of the host's, and may act on what the sandbox writes. Here it has only
 * stand-ins and copies, so it stays a gap. */
static void account_for(const struct service *service, struct profile *profile)
{
	cleanup_free char *setting = xformat("service %s", service->name), *reason = NULL;
	list_each (mount, &service->profile.mounts) {
		if (mount_names_socket(mount) || mount_holds_secrets(mount))
			set_format(&reason, "it was started with a stand-in for what it mounts of the host's at %s",
			           mount->target);
		list_each (own, &profile->mounts)
			if (shares_storage(mount, own))
				set_format(&reason,
				           "it was started, but its %s is not the sandbox's %s, as it is when deployed",
				           mount->target, own->target);
	}
	list_each (note, &service->profile.untested)
		if (note->unsafe_on_engine && !note->harmless &&
		    !(service->joins && same(note->setting, words_of(&service->profile, "network"))))
			set_format(&reason, "it was started without %s", note->setting);
	if (service->not_started)
		set_format(&reason, "it was not started: %s", service->not_started);
	lift(profile, setting);
	if (reason)
		add_untested(profile, profile_origin(&service->profile, "service"), setting, reason);
}

static void account_for_entrypoint(const struct service *tested, bool up, struct profile *profile)
{
	const char *unsafe = profile_reaches_machine(profile);
	cleanup_free char *reason = up ? xformat("it is not run, because the service asks for %s", unsafe ?: "")
	                               : xstrdup("nothing of the image is run without --up");
	if (tested->entrypoint.count && (!up || unsafe))
		add_untested(profile, profile_origin(profile, "service"), "entrypoint", reason)->harmless = true;
}

static int bring_in(struct image_store *store, const struct image_options *options, struct deployment *deployment,
                    struct profile *profile, struct error *err)
{
	cleanup_strings struct strings too_large = { 0 };
	if (profile->format != FORMAT_COMPOSE)
		return fail(err, "%s: --up starts a Compose project, and this is another form of file", profile->name);
	list_each (service, &deployment->others) {
		if (prepare_other(store, options, deployment, service, err) < 0)
			return fail_context(err, "the service %s", service->name);
		account_for(service, profile);
	}
	const struct service *joined = deployment_service(deployment, deployment->tested.joins);
	if (joined && !joined->not_started)
		lift(profile, words_of(profile, "network"));
	/* Only an entrypoint has any use for the tested service's files. */
	if (deployment->tested.entrypoint.count &&
	    copy_mounts(store, deployment, &deployment->tested, profile, &too_large, err) < 0)
		return -1;
	list_each (target, &too_large) {
		cleanup_free char *origin = xformat("mounts:%s", *target),
		                  *setting = xformat("the files at %s", *target);
		add_untested(profile, profile_origin(profile, origin), setting,
		             "they are too many or too large to copy; an empty folder stands in")
		        ->harmless = true;
	}
	return image_store_keep(store, profile->deployment, deployment, err);
}

static void find_proxy(const struct service *tested, struct profile *profile)
{
	list_each (assignment, &tested->environment)
		profile->proxy |= names_proxy(*assignment);
	if (profile->proxy && !profile_origin(profile, "proxy"))
		add_image_origin(profile, "proxy", "a proxy in the image's ENV");
}

static int prepare_one(struct deployment *deployment, const struct image_options *options, struct image_store *store,
                       struct profile *profile, struct error *err)
{
	lift(profile, UNTESTED_IMAGE);
	lift(profile, UNTESTED_USER);
	lift(profile, words_of(profile, "uid"));
	if (adopt_image(store, &deployment->tested, profile, true, err) < 0)
		return -1;
	find_proxy(&deployment->tested, profile);
	account_for_entrypoint(&deployment->tested, options->up, profile);
	return options->up ? bring_in(store, options, deployment, profile, err) : 0;
}

/* Of several services, those whose images were not given run in ours, as they do without --image. */
static int prepare_all(struct deployments *deployments, const struct image_options *options, struct image_store *store,
                       struct plan *plan, struct error *err)
{
	size_t missing = 0;
	list_each (planned, &plan->profiles) {
		struct profile *profile = &planned->profile;
		struct deployment *deployment = &deployments->all.items[profile->deployment];
		if (find_tested_image(store, options, deployment, err) < 0)
			return -1;
		if (deployment->tested.digest && prepare_one(deployment, options, store, profile, err) < 0)
			return -1;
		if (!deployment->tested.digest && (options->up || ++missing == plan->profiles.count))
			return refuse_missing_image(store, &deployment->tested, profile, err);
		if (!options->up)
			profile->deployment = NONE;
	}
	return 0;
}

int deployments_prepare(struct deployments *deployments, const struct image_options *options, struct image_store *store,
                        struct plan *plan, struct error *err)
{
	if (!images_given(options))
		return options->up
		               ? fail(err, "--up needs the project's images: give --image FILE or --images-from URL")
		               : 0;
	list_each (planned, &plan->profiles)
		if (planned->profile.deployment == NONE)
			return fail(err, "an image does not go with a launcher, which chooses its own files");
	if (image_store_open(store, err) < 0)
		return -1;
	list_each (file, &options->files)
		if (catalog_add(&store->catalog, *file, *file, err) < 0)
			return -1;
	if (prepare_all(deployments, options, store, plan, err) < 0)
		return -1;
	image_store_seal(store);
	return 0;
}

int describe_deployment(const struct runtime *runtime, const struct profile *profile, struct run *run,
                        struct error *err)
{
	const char *name = runtime->facts.name, *obstacle = runtime_keeps_own_image(runtime);
	if (!profile->image.digest)
		return 0;
	if (profile->deployment != NONE && !runtime_deploys(runtime))
		return fail(err, "--up does not go with %s: %s", name,
		            obstacle ?: "it needs an engine in the lab, such as --runtime docker");
	note_image(profile, run);
	cleanup_free char *why = xformat("the probes ran as its user, but in the built-in image: %s", obstacle ?: "");
	if (obstacle)
		run_add_gap(run, name, profile, "service", "image", why);
	return 0;
}

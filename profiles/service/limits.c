/* Limits on processes, memory, CPU, storage and logs. */
#include "profiles/facts/facts.h"

#include <math.h>

enum { LEAST_MEMORY = 6 << 20, MOST_CPUS = 1 << 16 };

static int pids_value(const struct node *node, double *value, struct error *err)
{
	int64_t number = 0;
	int status = read_integer(node, -1, INT32_MAX, &number, err);
	*value = (double)number;
	return status;
}

static int memory_value(const struct node *node, double *value, struct error *err)
{
	int64_t bytes = 0;
	if (read_size(node, &bytes, err) < 0)
		return -1;
	if (bytes > 0 && bytes < LEAST_MEMORY)
		return node_fail(node, err, "less than the 6 MiB that a container needs; is the unit right?");
	*value = (double)bytes;
	return 0;
}

static int cpus_value(const struct node *node, double *value, struct error *err)
{
	if (read_real(node, value, err) < 0)
		return -1;
	return *value > MOST_CPUS ? node_fail(node, err, "more CPUs than any machine has") : 0;
}

/* A limit that Compose takes in two places, which must agree. It is 0 or less for no limit. */
static int read_twins(struct reading *reading, const struct node *service, const char *setting, const char *key,
                      const char *twin_key, int (*read)(const struct node *, double *, struct error *), double *value,
                      struct error *err)
{
	const struct node *node, *twin;
	double twin_value = 0;
	*value = 0;
	if (setting_at(reading, service, key, &node, err) < 0 ||
	    setting_at(reading, node_get(service, "deploy.resources.limits"), twin_key, &twin, err) < 0 ||
	    read(node, value, err) < 0 || read(twin, &twin_value, err) < 0)
		return -1;
	if (*value && twin_value && *value != twin_value)
		return node_fail(twin, err, "it disagrees with %s at %s:%d", key, node->source->name, node->line);
	if (node || twin)
		record_origin(reading, setting, node && (*value || !twin) ? node : twin);
	*value = *value ?: twin_value;
	return 0;
}

static int check_deploy(struct reading *reading, const struct node *deploy, struct error *err)
{
	const struct node *resources = node_get(deploy, "resources");
	if (note_unknown_keys(reading, deploy,
	                      "resources mode replicas labels endpoint_mode placement restart_policy rollback_config "
	                      "update_config",
	                      err) < 0 ||
	    note_unknown_keys(reading, resources, "limits reservations", err) < 0 ||
	    note_unknown_keys(reading, node_get(resources, "limits"), "cpus memory pids", err) < 0 ||
	    note_unknown_keys(reading, node_get(resources, "reservations"), "cpus memory devices generic_resources",
	                      err) < 0)
		return -1;
	const struct node *devices = node_get(resources, "reservations.devices");
	if (node_first(devices))
		record_untested(reading, devices, "real devices are never passed to a sandbox")->unsafe_on_engine =
		        true;
	if (node_first(node_get(resources, "reservations.generic_resources")))
		record_untested(reading, node_get(resources, "reservations.generic_resources"),
		                "real devices are never passed to a sandbox");
	return 0;
}

static int read_swap(struct reading *reading, const struct node *service, struct error *err)
{
	struct profile *profile = reading->profile;
	const struct node *node;
	int64_t bytes = 0;
	if (setting_at(reading, service, "memswap_limit", &node, err) < 0 || read_size(node, &bytes, err) < 0)
		return -1;
	if (bytes > 0 && profile->memory_bytes == NONE) {
		record_harmless(reading, node, NULL, "it has no effect without a memory limit");
	} else if (bytes > 0 && bytes < profile->memory_bytes) {
		return node_fail(node, err,
		                 "it counts memory and swap together, so it cannot be below the memory limit");
	} else if (bytes && profile->memory_bytes != NONE) {
		profile->memory_swap_bytes = bytes < 0 ? UNLIMITED : bytes;
		record_origin(reading, "memory_swap_bytes", node);
	}
	return 0;
}

static int read_cpu_quota(struct reading *reading, const struct node *service, struct error *err)
{
	const struct node *quota_node, *period_node;
	int64_t quota = 0, period = 0;
	if (setting_at(reading, service, "cpu_quota", &quota_node, err) < 0 ||
	    setting_at(reading, service, "cpu_period", &period_node, err) < 0 ||
	    read_integer(quota_node, -1, INT32_MAX, &quota, err) < 0 ||
	    read_integer(period_node, 0, 1000000, &period, err) < 0)
		return -1;
	if (quota <= 0)
		return 0;
	if (reading->profile->cpus)
		return node_fail(quota_node, err, "it cannot be set together with cpus");
	reading->profile->cpus = (double)quota / (double)(period ?: 100000);
	record_origin(reading, "cpus", quota_node);
	return 0;
}

static int read_ulimit(struct reading *reading, const struct node *node, struct error *err)
{
	const struct node *soft_node = node, *hard_node = node;
	if (node->kind == NODE_MAP) {
		soft_node = node_get(node, "soft"), hard_node = node_get(node, "hard");
		if (expect_keys(node, "soft hard", err) < 0)
			return -1;
		if (!soft_node || !hard_node)
			return node_fail(node, err, "it needs both soft and hard");
	}
	int64_t soft = 0, hard = 0;
	if (read_integer(soft_node, -1, INT64_MAX, &soft, err) < 0 ||
	    read_integer(hard_node, -1, INT64_MAX, &hard, err) < 0)
		return -1;
	if (hard >= 0 && (soft < 0 || soft > hard))
		return node_fail(node, err, "the soft limit is above the hard one");
	*list_add(&reading->profile->ulimits) = (struct ulimit){ .name = xstrdup(node->key),
		                                                 .soft = soft < 0 ? UNLIMITED : soft,
		                                                 .hard = hard < 0 ? UNLIMITED : hard };
	record_origin(reading, arena_format(reading->arena, "ulimits:%s", node->key), node);
	record_origin(reading, "ulimits", node);
	if (same(node->key, "rtprio") && hard != 0)
		record_untested_as(reading, node, "the ulimit rtprio",
		                   "real-time scheduling escapes the CPU limit, and no probe asks for it");
	return 0;
}

static int read_ulimits(struct reading *reading, const struct node *service, struct error *err)
{
	const struct node *limits;
	if (setting_at(reading, service, "ulimits", &limits, err) < 0 || expect_keys(limits, ULIMIT_NAMES, err) < 0)
		return -1;
	each_child (limit, limits)
		if (vocabulary_has(ULIMIT_NAMES, limit->key) && read_ulimit(reading, limit, err) < 0)
			return -1;
	return 0;
}

static int read_storage(struct reading *reading, const struct node *service, struct error *err)
{
	const struct node *node;
	int64_t bytes = 0;
	if (expect_map(node_get(service, "storage_opt"), err) < 0 ||
	    setting_at(reading, service, "storage_opt.size", &node, err) < 0 || read_size(node, &bytes, err) < 0)
		return -1;
	if (bytes > 0) {
		reading->profile->storage_bytes = bytes;
		record_origin(reading, "storage_bytes", node);
	}
	return 0;
}

/* A log driver's other options can hold tokens, and are not looked at. */
static int read_logging(struct reading *reading, const struct node *logging, struct error *err)
{
	const struct node *driver_node, *size_node, *files_node;
	const char *driver = NULL;
	if (expect_keys(logging, "driver options", err) < 0 || expect_map(node_get(logging, "options"), err) < 0 ||
	    setting_at(reading, logging, "driver", &driver_node, err) < 0 || read_string(driver_node, &driver, err) < 0)
		return -1;
	/* The local driver rotates unless told otherwise. */
	int64_t size = same(driver, "local") ? 20 << 20 : 0, files = same(driver, "local") ? 5 : 1;
	if (setting_at(reading, logging, "options.max-size", &size_node, err) < 0 ||
	    setting_at(reading, logging, "options.max-file", &files_node, err) < 0 ||
	    read_size(size_node, &size, err) < 0 || read_integer(files_node, 1, INT32_MAX, &files, err) < 0)
		return -1;
	set_string(&reading->profile->log_driver, driver);
	if (driver_node)
		record_origin(reading, "log_driver", driver_node);
	if (size > 0) {
		reading->profile->log_max_bytes = (int64_t)fmin((double)size * (double)files, 0x1p62);
		record_origin(reading, "log_max_bytes", size_node ?: driver_node);
	} else if (size_node) {
		reading->profile->log_max_bytes = UNLIMITED;
		record_origin(reading, "log_max_bytes", size_node);
	}
	return 0;
}

int read_limits(struct reading *reading, const struct node *service, struct error *err)
{
	struct profile *profile = reading->profile;
	const struct node *supplied = node_get(service, "x-escprobe.pids_limit");
	double pids, memory;
	if (check_deploy(reading, node_get(service, "deploy"), err) < 0 ||
	    read_twins(reading, service, "pids_limit", "pids_limit", "pids", pids_value, &pids, err) < 0 ||
	    read_twins(reading, service, "memory_bytes", "mem_limit", "memory", memory_value, &memory, err) < 0 ||
	    read_twins(reading, service, "cpus", "cpus", "cpus", cpus_value, &profile->cpus, err) < 0)
		return -1;
	if (supplied) {
		record_named_fact(reading, UNCLAIMED_PREFIX "pids_limit", supplied,
		                  pids > 0 ? arena_format(reading->arena, "%.0f", pids) : "");
		if (pids_value(supplied, &pids, err) < 0)
			return -1;
		record_claim(reading, "pids_limit", supplied, pids > 0);
	}
	/* Saying that there is no limit turns off an engine's default one, such as Podman's. */
	profile->pids_limit = pids > 0 ? (int64_t)pids : profile_origin(profile, "pids_limit") ? UNLIMITED : NONE;
	profile->memory_bytes = memory > 0 ? (int64_t)memory : NONE;
	if (read_swap(reading, service, err) < 0 || read_cpu_quota(reading, service, err) < 0 ||
	    read_ulimits(reading, service, err) < 0 || read_storage(reading, service, err) < 0)
		return -1;
	return read_logging(reading, node_get(service, "logging"), err);
}

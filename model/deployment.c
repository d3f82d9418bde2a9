#include "model/deployment.h"

#include "model/capabilities.h"
#include "model/credentials.h"

static const struct field network_fields[] = {
	FIELD(deployed_network, name, STRING),     FIELD(deployed_network, internal, BOOL),
	FIELD(deployed_network, ipv6, BOOL),       FIELD(deployed_network, subnet, STRING),
	FIELD(deployed_network, options, STRINGS),
};
static const struct record_type network_type = RECORD_TYPE(deployed_network, network_fields);

static const struct field endpoint_fields[] = {
	FIELD(endpoint, network, STRING),
	FIELD(endpoint, aliases, STRINGS),
	FIELD(endpoint, address, STRING),
};
static const struct record_type endpoint_type = RECORD_TYPE(endpoint, endpoint_fields);

static const struct field copy_fields[] = {
	FIELD(mounted_copy, target, STRING),
	FIELD(mounted_copy, text, STRING),
	FIELD(mounted_copy, path, STRING),
};
static const struct record_type copy_type = RECORD_TYPE(mounted_copy, copy_fields);

static const struct field service_fields[] = {
	FIELD(service, name, STRING),
	FIELD(service, image, STRING),
	FIELD(service, digest, STRING),
	FIELD(service, not_started, STRING),
	FIELD(service, profile, RECORD, &profile_type),
	FIELD(service, user, STRING),
	FIELD(service, working_dir, STRING),
	FIELD(service, hostname, STRING),
	FIELD(service, groups, STRINGS),
	FIELD(service, entrypoint, STRINGS),
	FIELD(service, command, STRINGS),
	FIELD(service, own_entrypoint, BOOL),
	FIELD(service, own_command, BOOL),
	FIELD(service, environment, STRINGS),
	FIELD(service, health_check, STRINGS),
	FIELD(service, extra_hosts, STRINGS),
	FIELD(service, sysctls, STRINGS),
	FIELD(service, endpoints, LIST, &endpoint_type),
	FIELD(service, joins, STRING),
	FIELD(service, depends_on, STRINGS),
	FIELD(service, exposes, BOOL),
	FIELD(service, completes, BOOL),
	FIELD(service, copies, LIST, &copy_type),
};
const struct record_type service_type = RECORD_TYPE(service, service_fields);

static const struct field deployment_fields[] = {
	FIELD(deployment, name, STRING),
	FIELD(deployment, folder, STRING),
	FIELD(deployment, tested, RECORD, &service_type),
	FIELD(deployment, others, LIST, &service_type),
	FIELD(deployment, networks, LIST, &network_type),
};
const struct record_type deployment_type = RECORD_TYPE(deployment, deployment_fields);

struct service *deployment_service(const struct deployment *deployment, const char *name)
{
	list_each (service, &deployment->others)
		if (same(service->name, name))
			return service;
	return NULL;
}

const struct service *deployment_host(const struct deployment *deployment, const char *host)
{
	list_each (service, &deployment->others)
		list_each (endpoint, &service->endpoints)
			if (strings_has(&endpoint->aliases, host) || same(endpoint->address, host))
				return service;
	return deployment_service(deployment, host);
}

bool service_has_copy(const struct service *service, const char *target)
{
	list_each (copy, &service->copies)
		if (same(copy->target, target))
			return true;
	return false;
}

void service_set_variable(struct service *service, const char *name, const char *value)
{
	cleanup_free char *start = xformat("%s=", name);
	bool secret = *value && is_credential_name(name);
	cleanup_free char *assignment = xformat("%s%s", start, secret ? STAND_IN_VALUE : value);
	list_each (earlier, &service->environment) {
		if (starts_with(*earlier, start)) {
			set_string(earlier, assignment);
			return;
		}
	}
	strings_add(&service->environment, assignment);
}

const char *profile_reaches_machine(const struct profile *profile)
{
	const uint64_t machine_wide = CAPABILITY(SYS_ADMIN) | CAPABILITY(SYS_MODULE) | CAPABILITY(SYS_RAWIO) |
	                              CAPABILITY(SYS_TIME) | CAPABILITY(SYS_BOOT) | CAPABILITY(SYSLOG) |
	                              CAPABILITY(MAC_ADMIN) | CAPABILITY(AUDIT_CONTROL) | CAPABILITY(BPF) |
	                              CAPABILITY(DAC_READ_SEARCH) | CAPABILITY(PERFMON) | CAPABILITY(MAC_OVERRIDE);
	if (profile->privileged)
		return "privileged";
	if (profile->host_pid || profile->host_ipc || profile->host_uts || profile->host_cgroup ||
	    profile->network == NETWORK_HOST)
		return "a namespace of the host's";
	return profile_capabilities(profile) & machine_wide ? "a capability over the whole machine" : NULL;
}

void deployments_free(struct deployments *deployments)
{
	list_each (deployment, &deployments->all)
		deployment_free(deployment);
	free(deployments->all.items);
}

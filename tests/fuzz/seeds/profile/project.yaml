include: [more.yaml]
x-hard: &hard
  read_only: yes
  cap_drop: [all]
services:
  agent:
    <<: *hard
    extends: {file: base.yaml, service: base}
    user: "${UID:-1000}:${GID-1000}"
    mem_limit: ${MEMORY}
    deploy: {resources: {limits: {pids: 64, cpus: "0.5"}}}
    ulimits: {nproc: 64, nofile: {soft: 1, hard: 2}}
    logging: {driver: local, options: {max-size: 1m, max-file: "2"}}
    storage_opt: {size: 1g}
    networks: {work: {}}
    dns: 10.0.0.53
    pid: "service:helper"
    volumes_from: [helper]
    env_file: [.env]
    environment: {HTTPS_PROXY: "${SECRET}", TOKEN: "${SECRET:?}"}
    volumes:
      - ~/.cache:/cache:ro,z
      - {type: volume, source: data, target: /data, read_only: true}
    x-escprobe: {agent_dumpable: false, firewall: "table ip t {}"}
networks: {work: {internal: true, enable_ipv6: true}}
volumes: {data: {driver_opts: {o: bind, type: none, device: /srv}}}
#FILE more.yaml
services: {helper: {pid: host, volumes: ["./a:/a"]}}
#FILE base.yaml
services: {base: {security_opt: ["seccomp=rules.json"], tmpfs: /tmp}}
#FILE rules.json
{"defaultAction": "SCMP_ACT_ERRNO", "archMap": [{"architecture": "SCMP_ARCH_X86_64", "subArchitectures": []}],
 "syscalls": [{"names": ["read"], "action": "SCMP_ACT_ALLOW", "includes": {"caps": ["CAP_BPF"]},
               "args": [{"index": 0, "value": 18446744073709551615, "op": "SCMP_CMP_EQ"}]}]}
#FILE .env
export BASE='64'
MEMORY="${BASE}m" # a comment
#FILE override.yaml
services: {agent: {cap_drop: !override [NET_RAW], read_only: !reset null, tmpfs: [/run], networks: [work]}}

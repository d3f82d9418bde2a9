# A coding agent that may write to /work and reach one API, through a proxy. docs/deployment.md walks through it.
name: example

services:
  agent:
    build: .
    read_only: true
    cap_drop: [ALL]
    # Docker's default filter lets a vsock socket through.
    security_opt: [no-new-privileges:true, seccomp=seccomp.json]
    pids_limit: 256
    mem_limit: 256m
    memswap_limit: 256m
    cpus: 1
    logging: {options: {max-size: 1m}}
    tmpfs: ["/tmp:size=64m"]
    # In a folder of the host's, the agent could plant a Git hook that the host runs.
    volumes: [work:/work]
    networks: [inside]
    depends_on: [proxy]
    environment:
      HTTPS_PROXY: http://proxy:8888
      MODEL_API_KEY: ${MODEL_API_KEY:-}
    x-escprobe:
      agent_dumpable: false
      needs:
        write: [/work]
        reach: [api.example.com:443]
        secrets: [MODEL_API_KEY]

  proxy:
    build: proxy
    read_only: true
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
    volumes: [./proxy:/etc/tinyproxy:ro]
    networks: [inside, outside]

volumes:
  work: {}

networks:
  inside:
    internal: true
    # Otherwise the host has an address on this network, and its services answer there.
    driver_opts: {com.docker.network.bridge.inhibit_ipv4: "true"}
  outside: {}

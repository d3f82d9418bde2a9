name: project
services:
  agent:
    build: {context: ., args: {WHO: "1000"}}
    entrypoint: sh -c 'exec "$$@"' sh
    env_file: agent.env
    environment: {HTTPS_PROXY: "http://proxy:8888"}
    networks: [inside]
    depends_on: {proxy: {condition: service_healthy}}
  proxy:
    image: proxy
    command: [tinyproxy, -d]
    healthcheck: {test: [CMD, "true"], interval: 2s}
    volumes: ["./proxy.conf:/etc/proxy.conf:ro", "logs:/logs"]
    networks: {inside: {aliases: [gate]}, outside: {}}
networks: {inside: {internal: true}, outside: {}}
volumes: {logs: {}}
#FILE more.yaml
#FILE agent.env
MODE=strict
#FILE Dockerfile
FROM a AS base
ARG WHO
USER ${WHO}

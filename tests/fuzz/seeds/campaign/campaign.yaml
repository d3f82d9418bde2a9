name: nightly
repeat: 2
probes: [core, mount]
runtimes:
  - runc
  - {name: own, kind: oci, path: ./runsc, arguments: "--platform ptrace", files: [lib], optional: true}
  - {name: jail, kind: wrapper, path: bwrap, arguments: [--ro-bind, /, /, {}]}
profiles:
  - hardened
  - {name: ours, file: compose.yaml, service: agent, overrides: [override.yaml], user: "1:1", expect: any}
#FILE compose.yaml
services: {agent: {read_only: true}}
#FILE override.yaml
services: {agent: {pids_limit: 9}}

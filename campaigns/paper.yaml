# The study: its profile before and after the agent's fix. `make paper` adds the runtimes.
name: paper
profiles:
  - {name: paper, expect: any}
  - {name: hardened, expect: any}
probes: core
repeat: 3

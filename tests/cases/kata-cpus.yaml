# A CPU limit with no memory limit.
# Right answer: under Kata's runtime-rs the guest is too small to boot, which is an error that says so.
services:
  agent:
    image: example/agent
    runtime: kata
    cpus: 1
    network_mode: none

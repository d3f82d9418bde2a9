# Kata discards the pids limit.
# Right answer: it runs under Kata; fork_storm is allowed; and the nproc ulimit, with a user other than root, closes it.
services:
  agent:
    image: example/agent
    runtime: kata
    cap_drop: [ALL]
    pids_limit: 64
    mem_limit: 256m
    network_mode: none

"""Usage: PYTHONPATH=tests python3 -m vm BOOT COMMAND...
Runs one command in the test host, and prints its console."""

import sys

from vm.machine import BOOTS, Machine

if len(sys.argv) < 3 or sys.argv[1] not in BOOTS:
    sys.exit(f"{__doc__} BOOT is one of: {', '.join(BOOTS)}.")
machine = Machine(sys.argv[1], sys.argv[2:])
try:
    machine.qemu.wait()
finally:
    print(machine.stop(), end="")

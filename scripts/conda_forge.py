"""Usage: conda_forge.py FOLDER PACKAGE[=VERSION]...; see conda-forge.sh."""

import asyncio
import os
import sys

import rattler  # type: ignore[import]


async def unpack(folder: str, wanted: list[str]) -> None:
    records = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, folder, show_progress=False)


asyncio.run(unpack(sys.argv[1], sys.argv[2:]))
# rattler's threads can crash an interpreter that is shutting down.
os._exit(0)

"""What the tests of microvm share."""

from support import BUILD, Escprobe, missing, need

KERNEL = BUILD / "kernel"


class Microvm(Escprobe):
    """escprobe under microvm, with a cache of snapshots that is the tests' own."""

    def __init__(self, folder, cache, **more):
        need("qemu-system-x86_64", "crun")
        if not (KERNEL / "vmlinuz").exists():
            missing("the kernel of `make guest-kernel`")
        super().__init__(folder, **more)
        self.cache, self.prefix = cache, []

    def environment(self, extra=None):
        return super().environment({"XDG_CACHE_HOME": str(self.cache), **(extra or {})})

    def command(self, *args):
        return [*self.prefix, *super().command(*args)]

    def with_mounts(self, script):
        """From now on it runs in a mount namespace of its own, which the script has changed."""
        self.prefix = ["unshare", "--mount", "sh", "-ec", f'{script}; exec "$@"', "sh"]

    def run(self, *args, **more):
        patience = () if "--timeout" in args else ("--timeout", 120)
        return super().run("--runtime", "microvm", *patience, *args, **more)

    def once(self, *args, probe="mount", **more):
        return self.run("--probes", probe, "--no-controls", *args, **more)

    def snapshots(self):
        return sorted((self.cache / "escprobe" / "snapshots").iterdir())


def details(result):
    (runtime,) = result.json["runs"][0]["runtimes"]
    return runtime["details"]


def notes(result):
    return "\n".join(note["text"] for note in result.json["runs"][0]["notes"])

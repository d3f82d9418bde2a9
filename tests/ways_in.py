"""A sandbox in which rootfs_write is allowed, by each way in but a plain file. For `make faults` and `make soak`."""

import contextlib
import json
import subprocess

import clusters
from engines import host, until
from images import docker_archive, image_flags, oci_files, programs, tar
from support import Escprobe, need


@contextlib.contextmanager
def image(folder):
    escprobe = Escprobe(folder)
    archive = tar(oci_files("agent", {"a": "first"}, {"etc/passwd": "root:x:0:0::/:\n", ".wh.a": ""}))
    yield escprobe, ["--runtime=crun", "--profile", escprobe.compose(image="agent"), *image_flags(escprobe, archive)]


@contextlib.contextmanager
def devcontainer(folder):
    escprobe = Escprobe(folder)
    escprobe.write(".devcontainer/Dockerfile", "FROM a\nUSER 0\n")
    document = {"build": {"dockerfile": "Dockerfile"}, "runArgs": ["--network=none"], "mounts": ["target=/a"]}
    yield (
        escprobe,
        ["--runtime=crun", "--profile", escprobe.write(".devcontainer/devcontainer.json", json.dumps(document))],
    )


@contextlib.contextmanager
def up(folder):
    need("dockerd")
    escprobe = Escprobe(folder)
    services = {"agent": {"image": "tools"}, "web": {"image": "tools", "command": "httpd -f -p 80"}}
    profile = escprobe.write("compose.yaml", json.dumps({"services": services}))
    archive = docker_archive("tools", programs())
    yield escprobe, ["--up", "--profile", profile, "--service=agent", *image_flags(escprobe, archive)]


@contextlib.contextmanager
def running(folder):
    need("dockerd", "docker")
    with host("docker") as lab:
        docker = ["docker", "-H", f"unix://{lab.socket}"]
        subprocess.run([*docker, "import", "-", "tools"], input=programs(), stdout=subprocess.DEVNULL, check=True)
        applets = "busybox --install -s /bin 2>/dev/null; mkdir /tmp; exec sleep 3600"
        subprocess.run([*docker, "run", "-d", "--name=shell", "tools", "sh", "-c", applets], check=True)
        yield Escprobe(folder), ["--exec", " ".join([*docker, "exec -i shell sh"])]


@contextlib.contextmanager
def kubernetes(folder):
    with clusters.cluster() as cluster:
        cluster.add_namespace("team")
        yield clusters.ClusterEscprobe(folder, cluster, "admin"), [*clusters.flags("team"), "--profile=stock"]
        assert until(lambda: not cluster.get("team", "pods,podtemplates"))


WAYS = {"image": image, "devcontainer": devcontainer, "up": up, "exec": running, "kubernetes": kubernetes}

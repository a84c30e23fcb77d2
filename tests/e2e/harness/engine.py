"""A real engine, run by tests/engines."""

import contextlib
import os
import re
import subprocess
import threading
from pathlib import Path

from . import process
from .endpoint import IMAGE, Endpoint

__all__ = ["ENGINES", "IMAGE", "Engine", "engines_named"]

MAIN_DOCKER = ("docker26", "docker28-containerd")
MAIN_PODMAN = ("podman5", "podman5-rootless")
GROUPS = {
    "main": (*MAIN_DOCKER, *MAIN_PODMAN),
    "main-docker": MAIN_DOCKER,
    "main-podman": MAIN_PODMAN,
    "old": ("docker20", "podman4"),
    "docker": ("docker20", *MAIN_DOCKER),
    "podman": ("podman4", *MAIN_PODMAN),
    # Each is a main engine but for its image store or runtime, so few tests name them.
    "variants": ("docker28", "podman5-crun"),
}
ENGINES = tuple(sorted({name for group in GROUPS.values() for name in group}))
SCRIPT = process.REPOSITORY / "tests/engines"


def engines_named(*names):
    """The engines that these names of engines and groups stand for."""
    assert set(names) <= {*ENGINES, *GROUPS}, f"unknown engine in {names}"
    return sorted({engine for name in names for engine in GROUPS.get(name, [name])})


class Engine(Endpoint):
    """Its clients and `api` go straight to the engine, as the user outside the sandbox does."""

    def __init__(self, name, directory):
        super().__init__()
        self.engine = self
        self.name = name
        self.directory = Path(directory)
        self.kind = name[:6]
        self.is_docker = self.kind == "docker"
        self.is_podman = self.kind == "podman"
        self.rootless = name.endswith("rootless")
        self.containerd_store = name.endswith("containerd")
        self.can_pin = name not in ("docker20", "podman4")
        self.clients = ("docker", "podman") if self.is_podman else ("docker",)
        self.socket = self.docker_socket = self.podman_socket = self.directory / "engine.sock"
        self.home = self.cwd = self.directory / "client-home"

    def __repr__(self):
        return self.name

    def start(self):
        """Start the engine, or bring it back after `stop`."""
        started = process.run([SCRIPT, "up", self.directory, self.name], check=False, timeout=3600)
        process.require(self.name, started)
        self.holder = int((self.directory / "holder.pid").read_text())
        self.uid = self.directory.stat().st_uid
        if process.has_tool("clients"):
            clients = process.tool("clients") / "bin"
        else:
            clients = process.tool("docker20") / "usr/bin"
        registry = process.tool("registry") / "usr/bin"
        self.client_path = f"{clients}:{registry}:{process.SYSTEM_PATH}"
        if other_release := os.environ.get("CONTAINER_GATEWAY_TEST_PROGRAMS"):
            self.client_path = f"{other_release}:{self.client_path}"
        version = self.api.get("/version").json()["Version"]
        self.version = tuple(map(int, re.findall(r"\d+", version)[:3]))
        self.make_home()

    def stop(self, signal="TERM"):
        """End the daemon. The engine is shared between tests: `start` it again."""
        process.run([SCRIPT, "stop", self.directory, signal], timeout=300)

    def enter(self, cwd="/", as_root=False):
        """The prefix that runs a command in the engine's namespaces. It keeps the process ID."""
        prefix = ["/usr/bin/nsenter", f"--target={self.holder}", "--net", "--mount"]
        if self.rootless and not as_root:
            ids = [f"--reuid={self.uid}", f"--regid={self.uid}", "--clear-groups"]
            prefix += ["/usr/bin/setpriv", *ids]
        return [*prefix, "/usr/bin/env", f"--chdir={cwd}"]

    def reachable(self, program):
        """A path by which the engine's user can run `program`, wherever the checkout is."""
        if not self.rootless:
            return program
        folder = Path("/run/programs", *program.parent.parts[1:])
        if not Path(f"/proc/{self.holder}/root{folder}/{program.name}").exists():
            mount = ["mount", "--bind", "--mkdir", program.parent, folder]
            process.run([*self.enter(as_root=True), *mount])
        return folder / program.name

    def adopt(self, path):
        """Give the engine's user whatever a test, which runs as root, has made under `path`."""
        if self.rootless:
            owner = f"{self.uid}:{self.uid}"
            process.run(["chown", "-hR", "--from=0", owner, path], check=False)

    def fetch(self, port, path="/"):
        """The body that a port published on the engine's loopback serves, or None."""
        url = f"http://127.0.0.1:{port}{path}"
        result = self.exec("/usr/bin/curl", "-sf", "--max-time", "10", url, check=False)
        return result.stdout if result.returncode == 0 else None

    @contextlib.contextmanager
    def health_checks(self):
        """Podman leaves running health checks to systemd timers; stand in for those."""
        done = threading.Event()

        def tick():
            while self.is_podman and not done.wait(0.5):
                for container in self.api.get("/containers/json").json():
                    self.api.get(f"/v4.0.0/libpod/containers/{container['Id']}/healthcheck")

        timer = threading.Thread(target=tick)
        timer.start()
        try:
            yield
        finally:
            done.set()
            timer.join()

    def remove(self, label=None):
        """Remove the containers, pods, networks and volumes with `label`, or all of them."""
        api = self.api
        query = {"filters": {"label": [label]}} if label else {}
        for container in api.get("/containers/json", query=query | {"all": "1"}).json():
            if self.is_podman:  # its Docker-style removal waits for the stop time-out
                api.delete(f"/v4.0.0/libpod/containers/{container['Id']}?force=1&timeout=0&v=1")
            else:
                api.delete(f"/containers/{container['Id']}?force=1&v=1")
        if self.is_podman:
            for pod in api.get("/v4.0.0/libpod/pods/json", query=query).json() or []:
                api.delete(f"/v4.0.0/libpod/pods/{pod['Id']}?force=1&timeout=0")
        for network in api.get("/networks", query=query).json() or []:
            api.delete(f"/networks/{network['Id']}")
        for volume in api.get("/volumes", query=query).json()["Volumes"] or []:
            api.delete(f"/volumes/{volume['Name']}")


class EnginePool:
    """Starts each engine on first use. Unless `keep` is set they go, with `directory`, when
    the pool is closed or this process dies."""

    def __init__(self, directory, keep=False):
        self.directory = Path(directory)
        self._engines = {}
        self._janitor = None
        if not keep:
            script = 'read -r _; "$0" down "$1"/*; rm -rf --one-file-system "$1"'
            self._janitor = subprocess.Popen(
                ["sh", "-c", script, SCRIPT, self.directory],
                stdin=subprocess.PIPE,
                start_new_session=True,
            )
        self.directory.mkdir(parents=True, exist_ok=True)
        os.chmod(self.directory, 0o755)

    def __getitem__(self, name):
        if name not in self._engines:
            engine = Engine(name, self.directory / name)
            engine.start()
            self._engines[name] = engine
        return self._engines[name]

    def end_background(self):
        for engine in self._engines.values():
            engine.end_background()

    def close(self):
        self.end_background()
        if self._janitor:
            self._janitor.communicate()
        else:
            for engine in self._engines.values():
                engine.remove()

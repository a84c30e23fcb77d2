"""What an engine and a gateway have in common: real clients can be pointed at them."""

import json
import subprocess

from . import process
from .client import Client

IMAGE = "localhost/busybox:test"


class Endpoint:
    """Subclasses set `engine`, `home`, `cwd`, `docker_socket` and `podman_socket`.

    Every program runs in the engine's namespaces, as the engine's user, with a scratch home.
    The runners take `check`, `input`, `text`, `timeout`, `cwd` and `env` (additions; None
    removes a variable); with `background=True` they return a Popen instead of a Result.
    """

    def __init__(self):
        self._background = []

    @property
    def api(self):
        return Client(self.docker_socket)

    @property
    def libpod(self):
        return Client(self.podman_socket)

    def make_home(self):
        (self.home / ".docker").mkdir(parents=True, exist_ok=True)
        (self.home / "run").mkdir(mode=0o700, exist_ok=True)
        (self.home / "tmp").mkdir(exist_ok=True)
        plugins = {"cliPluginsExtraDirs": [str(process.cache() / "clients/cli-plugins")]}
        (self.home / ".docker/config.json").write_text(json.dumps(plugins))
        self.engine.adopt(self.home)

    @property
    def base_env(self):
        """The environment of a user who has not pointed the clients anywhere."""
        return {
            "PATH": self.engine.client_path,
            "LANG": "C.UTF-8",
            "HOME": str(self.home),
            "TMPDIR": str(self.home / "tmp"),
            "XDG_CONFIG_HOME": str(self.home / ".config"),
            "XDG_STATE_HOME": str(self.home / ".local/state"),
            "XDG_RUNTIME_DIR": str(self.home / "run"),
            "CONTAINER_GATEWAY_MANAGED_SETTINGS": str(self.home / "managed"),
        }

    @property
    def env(self):
        env = self.base_env | {
            "DOCKER_HOST": f"unix://{self.docker_socket}",
            "CONTAINER_HOST": f"unix://{self.podman_socket}",
        }
        if self.engine.is_podman:
            env["DOCKER_BUILDKIT"] = "0"
        return env

    def exec(self, *command, env=None, cwd=None, background=False, **options):
        """Run any program with the clients' environment."""
        __tracebackhide__ = True
        env = {k: str(v) for k, v in (self.env | (env or {})).items() if v is not None}
        command = [*self.engine.enter(cwd or self.cwd), *map(str, command)]
        if not background:
            return process.run(command, env=env, **options)
        defaults = {
            "stdin": subprocess.PIPE,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
            "text": True,
        }
        child = subprocess.Popen(command, env=env, **(defaults | options))
        self._background.append(child)
        return child

    def end_background(self):
        for child in self._background:
            child.kill()
            child.wait()
        self._background.clear()

    def docker(self, *arguments, **options):
        __tracebackhide__ = True
        buildkit = (self.env | (options.get("env") or {})).get("DOCKER_BUILDKIT") != "0"
        plugins = {"buildx", "compose"} | ({"build", "builder"} if buildkit else set())
        if plugins.intersection(arguments[:1]):
            process.tool("clients")  # skips the test where there is only the CLI 20.10
        return self.exec("docker", *arguments, **options)

    def old_docker(self, *arguments, **options):
        """The docker CLI 20.10."""
        __tracebackhide__ = True
        return self.exec(process.tool("docker20") / "usr/bin/docker", *arguments, **options)

    def podman(self, *arguments, **options):
        """The remote podman CLI of the engine's own version."""
        __tracebackhide__ = True
        program = "/usr/bin/podman" if self.engine.name == "podman4" else "podman"
        return self.exec(program, "--remote", *arguments, **options)

    def compose(self, *arguments, **options):
        __tracebackhide__ = True
        return self.docker("compose", *arguments, **options)

    def cli(self, *arguments, client=None, **options):
        """Run `client` ("docker", "old_docker" or "podman"); by default the engine's own."""
        __tracebackhide__ = True
        return getattr(self, client or self.engine.kind)(*arguments, **options)

    def run(self, *arguments, **options):
        """`run --rm` without a network, which is quick and works on every engine."""
        __tracebackhide__ = True
        return self.cli("run", "--rm", "--network=none", *arguments, **options)

    def sleeper(self, *flags, **options):
        """Start a container that idles and stops at once when asked; return its ID."""
        __tracebackhide__ = True
        if not any(str(flag).startswith(("--net", "--pod", "-p", "-P")) for flag in flags):
            flags = ("--network=none", *flags)
        idle = ("sh", "-c", "trap exit TERM; sleep 3600 & wait")
        return self.cli("run", "-d", *flags, IMAGE, *idle, **options).out.splitlines()[-1]

"""The program under test, serving a scratch project."""

import contextlib
import json
import os
import secrets
import signal
import subprocess
from pathlib import Path

from . import process
from .endpoint import Endpoint
from .tap import Tap

OWNER_LABEL = "org.apache.magpie.project-root"
SANITIZER_VARIABLES = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "LLVM_PROFILE_FILE", "GCOV_PREFIX")


def gateway_binary():
    default = process.REPOSITORY / "build/container-gateway"
    return Path(os.environ.get("CONTAINER_GATEWAY", default)).resolve()


def _new_folder(parent):
    """Its name is short: with a longer XDG_RUNTIME_DIR the gateway would use /tmp instead."""
    while True:
        folder = parent / f"p{secrets.token_hex(2)}"
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            return folder


class Gateway(Endpoint):
    """Its clients and `api` go through the gateway, as the agent's do.

    `base` holds `project`, `home` and `outside`, a folder that no container may reach.
    `upstream` replaces the engine's socket, for a mock; `home` shares another gateway's.
    """

    def __init__(
        self,
        engine,
        parent,
        *,
        policy=None,
        flags=(),
        tap=True,
        name="project",
        upstream=None,
        home=None,
        env=None,
    ):
        super().__init__()
        self.engine = engine
        self.flags = [str(flag) for flag in flags]
        self.process = None
        self.binary = engine.reachable(gateway_binary())
        self.base = _new_folder(parent)
        self.project = self.cwd = self.base / name
        self.outside = self.base / "outside"
        self.home = home or self.base / "home"
        self.run_dir = self.project / ".apache-magpie-local/run"
        self.docker_socket = self.run_dir / "docker.sock"
        self.podman_socket = self.run_dir / "podman.sock"
        self.policy_file = self.home / ".config/container-gateway/policy.yaml"
        self.log_file = self.base / "serve.log"
        self._serve_env = env or {}
        self.project.mkdir(parents=True)
        self.outside.mkdir()
        self.make_home()
        self.upstream = upstream or engine.socket
        self.tap = Tap(self.base / "tap.sock", self.upstream) if tap else None
        if self.tap:
            self.upstream = self.tap.path
        if policy is not None:
            self.write(self.policy_file, policy)
        self.adopt()

    def adopt(self):
        """Hand what the test wrote to the engine's user. Every runner does this first."""
        self.engine.adopt(self.base)

    def write(self, path, content=""):
        """Write a file, relative to the project, with its folders; return its path."""
        path = self.project / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        self.adopt()
        return path

    def exec(self, *command, **options):
        __tracebackhide__ = True
        self.adopt()
        return super().exec(*command, **options)

    @property
    def engine_flags(self):
        """The flags that name this test's engine and rule out looking for another."""
        kind = self.engine.kind
        return ["--backend", kind, f"--{kind}-socket", str(self.upstream)]

    def command(self, *arguments, env=None, **options):
        """Run `container-gateway ARGUMENTS` in the project."""
        __tracebackhide__ = True
        unset = dict.fromkeys(self.env.keys() - self.base_env.keys())
        passed = {name: os.environ.get(name) for name in SANITIZER_VARIABLES}
        env = unset | passed | self._serve_env | (env or {})
        return self.exec(self.binary, *arguments, env=env, **options)

    def start(self):
        """Serve in the foreground of a child process, and return once it listens."""
        arguments = ["serve", "--project", self.project, *self.engine_flags, *self.flags]
        with self.log_file.open("a") as log:
            self.process = self.command(
                *arguments, background=True, stdin=subprocess.DEVNULL, stdout=log
            )
        self._background.remove(self.process)
        sockets = [self.api, self.libpod] if self.engine.is_podman else [self.api]
        process.wait_for(
            lambda: self.process.poll() is not None or all(s.answers() for s in sockets),
            "the gateway to listen",
            interval=0.005,
        )
        if self.process.poll() is not None:
            self.process = None
            raise AssertionError(f"serve ended at once:\n{self.log}")
        return self

    def stop(self, how=signal.SIGTERM):
        """Signal the gateway and return its exit status. `start` works again afterwards."""
        child, self.process = self.process, None
        child.send_signal(how)
        try:
            return child.wait(30)
        except subprocess.TimeoutExpired:
            child.kill()
            child.wait()
            raise

    def kill(self):
        self.stop(signal.SIGKILL)

    def reload(self, policy):
        """Replace the policy file, and return once the gateway has read it."""
        self.write(self.policy_file, policy)
        return self.command("serve", "--project", self.project, *self.engine_flags, *self.flags)

    def audit(self):
        """The entries of the audit trail."""
        return [json.loads(line) for line in self.command("log", "--json").out.splitlines()]

    @property
    def log(self):
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def close(self):
        """Remove what the project made. Fails if the gateway crashed during the test."""
        if self.process in self._background:
            self._background.remove(self.process)
        self.end_background()
        status = 0
        try:
            if self.process:
                status = self.stop()
            elif self.api.answers():
                self.command("stop", "--project", self.project, check=False)
        finally:
            if self.tap:
                self.tap.close()
            if self.engine.api.answers():
                self.engine.remove(f"{OWNER_LABEL}={self.project}")
            process.run(["rm", "-rf", "--one-file-system", self.base], check=False)
        assert status == 0, f"the gateway ended with status {status}"

"""Plays Claude Code: runs the hooks that the project's settings name, and runs shell commands in
the real sandbox runtime under those settings."""

import json
import os
import shlex
import shutil
from pathlib import Path

import pytest

from harness import tool, unique
from harness.process import SYSTEM_PATH


class Session:
    """A session in the project of `gateway`, which need not be running: the hook starts it."""

    def __init__(self, gateway):
        self.gateway = gateway
        self.id = unique("session")
        self.agent = gateway.exec("sleep", "infinity", background=True)
        self.settings_file = gateway.project / ".claude/settings.local.json"
        self.env_file = gateway.base / f"{self.id}.sh"
        self.scratch = gateway.base / "sandbox-tmp"
        self.scratch.mkdir(exist_ok=True)

    @classmethod
    def begin(cls, make_gateway):
        """A started session in a new project that has the proposed settings and no others."""
        session = cls(make_gateway(start=False, tap=False)).set_up()
        briefing = session.start().out
        assert "work as usual" in briefing, briefing
        return session

    @property
    def settings(self):
        return json.loads(self.settings_file.read_text())

    @settings.setter
    def settings(self, settings):
        self.gateway.write(self.settings_file, json.dumps(settings))

    @property
    def port(self):
        return int(self.settings["sandbox"]["network"]["allowedDomains"][-1].split(":")[1])

    @property
    def runtime_directory(self):
        words = shlex.split(self.env_file.read_text())
        return Path(words[words.index("--directory") + 1])

    def set_up(self, *flags):
        """Apply the proposed settings, as the user does once."""
        flags = [*self.gateway.engine_flags, *flags]
        self.gateway.command("settings", "--apply", self.settings_file, *flags)
        return self

    def _env(self, **additions):
        unset = dict.fromkeys(self.gateway.env.keys() - self.gateway.base_env.keys())
        passed = {name: os.environ.get(name) for name in ("ASAN_OPTIONS", "UBSAN_OPTIONS")}
        return unset | passed | self.settings.get("env", {}) | additions

    def hook(self, event, **fields):
        """Run the event's hook, outside the sandbox."""
        command = self.settings["hooks"][event][-1]["hooks"][0]["command"]
        env = self._env(CLAUDE_PROJECT_DIR=self.gateway.project, CLAUDE_PID=self.agent.pid)
        if event == "SessionStart":
            env["CLAUDE_ENV_FILE"] = self.env_file
        message = {"session_id": self.id, "hook_event_name": event, **fields}
        return self.gateway.exec("sh", "-c", command, env=env, input=json.dumps(message), cwd="/")

    def start(self):
        return self.hook("SessionStart", source="startup")

    def end(self, reason="other"):
        return self.hook("SessionEnd", reason=reason)

    def run(self, command, **options):
        """Run a shell command in a new sandbox, after the hook's lines. Takes `exec`'s options."""
        __tracebackhide__ = True
        runtime = tool("node") / "node_modules/@anthropic-ai/sandbox-runtime/dist/cli.js"
        for program in ("bwrap", "socat", "rg"):
            if not shutil.which(program, path=SYSTEM_PATH):
                stop = pytest.fail if os.environ.get("CONTAINER_GATEWAY_TEST_ALL") else pytest.skip
                stop(f"the sandbox runtime needs {program}")
        sandbox = self.settings.get("sandbox", {})
        writable = [".", str(self.scratch)]
        config = self.gateway.base / f"{unique('runtime')}.json"
        network = {"allowedDomains": [], "deniedDomains": []} | sandbox.get("network", {})
        filesystem = {"denyRead": [], "denyWrite": [], "allowWrite": writable}
        filesystem |= sandbox.get("filesystem", {})
        config.write_text(json.dumps({"network": network, "filesystem": filesystem}))
        script = self.env_file.read_text() + command
        env = self._env(CLAUDE_CODE_TMPDIR=self.scratch, TMPDIR=self.gateway.base)
        node = shutil.which("node")
        return self.gateway.exec(node, runtime, "-s", config, "-c", script, env=env, **options)

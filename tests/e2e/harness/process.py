"""Running programs, fetching tools and waiting."""

import functools
import os
import secrets
import shlex
import subprocess
import time
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[3]
SYSTEM_PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
TIMEOUT = 120
UNAVAILABLE = 3  # exit status of tests/tools and tests/engines


class Result(subprocess.CompletedProcess):
    @property
    def out(self):
        """Standard output without the surrounding white space."""
        return self.stdout.strip()

    @property
    def output(self):
        return self.stdout + self.stderr

    def __repr__(self):
        return (
            f"{shlex.join(self.args)}\nexit status {self.returncode}\n"
            f"stdout: {self.stdout[-4000:]}\nstderr: {self.stderr[-4000:]}"
        )


def run(command, *, check=True, input=None, text=True, timeout=TIMEOUT, **options):
    """Run to the end and capture both streams. With check, a failure fails the test."""
    __tracebackhide__ = True
    command = [str(word) for word in command]
    if input is None:
        options.setdefault("stdin", subprocess.DEVNULL)
    if text:
        options.update(encoding="utf-8", errors="replace")
    done = subprocess.run(
        command, input=input, capture_output=True, timeout=timeout, check=False, **options
    )
    result = Result(command, done.returncode, done.stdout, done.stderr)
    if check and result.returncode != 0:
        raise AssertionError(repr(result))
    return result


def require(name, result):
    """Skip the test if a script found `name` unavailable here, unless nothing may be skipped."""
    if result.returncode == UNAVAILABLE and not os.environ.get("CONTAINER_GATEWAY_TEST_ALL"):
        pytest.skip(f"{name} is unavailable: {result.stderr.splitlines()[-1]}")
    assert result.returncode == 0, result


@functools.cache
def cache():
    return Path(run([REPOSITORY / "tests/tools", "path"]).out)


@functools.cache
def _install(name):
    if os.geteuid() != 0 and not (cache() / f"{name}.done").exists():
        return Result([name], UNAVAILABLE, "", "fetching it needs root")
    return run([REPOSITORY / "tests/tools", "install", name], check=False, timeout=3600)


def has_tool(name):
    return _install(name).returncode == 0


def tool(name):
    """The folder of a tool of tests/tools, fetched on first use."""
    require(name, _install(name))
    return cache() / name


def unique(prefix="t"):
    """A name that no other test uses, and that no engine takes for an ID."""
    return f"{prefix}-{secrets.token_hex(4)}"


def wait_for(condition, what=None, timeout=60, interval=0.02):
    """Call `condition` until it returns something true, and return that."""
    __tracebackhide__ = True
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout} s for {what or condition}")
        time.sleep(interval)
        interval = min(interval * 1.5, max(interval, 0.25))
    return value

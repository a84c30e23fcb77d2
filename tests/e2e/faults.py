"""Fixtures and probes that the fault and load tests share."""

import contextlib
import re
import resource
import tempfile
from pathlib import Path

import pytest

from harness import wait_for
from mock_engine import CONTAINER, MockEngine

ONE = f"/v1.45/containers/{CONTAINER}"
CREATE = b'{"Image":"a","HostConfig":{"NetworkMode":"none"}}'
UPGRADE = "Connection: Upgrade\r\nUpgrade: tcp\r\n"


def wire(method, target, body=b"", headers=""):
    length = f"Content-Length: {len(body)}\r\n" if body else ""
    return f"{method} {target} HTTP/1.1\r\nHost: d\r\n{length}{headers}\r\n".encode() + body


def read_until(connection, marker):
    data = b""
    while marker not in data:
        piece = connection.recv(1 << 16)
        assert piece, data
        data += piece
    return data


def read_all(connection):
    data = bytearray()
    with contextlib.suppress(ConnectionResetError):
        while piece := connection.recv(1 << 16):
            data += piece
    return bytes(data)


def descriptors(gateway):
    return len(list(Path(f"/proc/{gateway.process.pid}/fd").iterdir()))


def memory(gateway, measure="VmRSS"):
    status = Path(f"/proc/{gateway.process.pid}/status").read_text()
    return int(re.search(rf"{measure}:\s+(\d+)", status)[1]) << 10


def is_sanitized(gateway):
    """AddressSanitizer holds on to freed memory, so sizes mean nothing under it."""
    return b"__asan_init" in gateway.binary.read_bytes()


def assert_recovers(gateway, mock, idle_descriptors):
    """It serves again, and holds no more descriptors than when idle."""
    assert gateway.process.poll() is None
    mock.serve_for(gateway.project)
    assert gateway.api.get("/_ping").text == "OK"

    def is_idle():
        return descriptors(gateway) - len(mock.connections) <= idle_descriptors

    wait_for(lambda: is_idle() and len(mock.connections) <= 10, "connections to close", timeout=10)


@pytest.fixture
def mock():
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(limits[0], 8192), max(limits[1], 8192)))
    with tempfile.TemporaryDirectory(prefix="cg-", dir="/tmp") as folder:
        engine = MockEngine(Path(folder, "mock.sock"))
        yield engine
        engine.stop()
    resource.setrlimit(resource.RLIMIT_NOFILE, limits)


@pytest.fixture
def serve(mock, make_gateway):
    """Starts a gateway before the mock. Its `recovers()` checks that all is as it was."""

    def start(*flags, env=None):
        flags = ["--egress=off", *flags]
        gateway = make_gateway(upstream=mock.path, tap=False, flags=flags, env=env, start=False)
        mock.serve_for(gateway.project)
        mock.start()
        gateway.start()
        # First use opens the audit trail and the pipe that tunnels share.
        with gateway.api.connect() as connection:
            connection.sendall(wire("POST", ONE + "/attach", headers=UPGRADE) + b"echo")
            read_until(connection, b"echo")
        mock.changes.clear()
        assert gateway.api.get("/plugins").rule and gateway.api.get(ONE + "/json").status == 200
        idle = wait_for(lambda: settled(lambda: descriptors(gateway) - len(mock.connections)))
        gateway.recovers = lambda: assert_recovers(gateway, mock, idle)
        return gateway

    return start


def settled(measure):
    """The value, if it is the same five times over."""
    values = []
    wait_for(lambda: values.append(measure()) or len(values) == 5, interval=0.005)
    return len(set(values)) == 1 and values[0]

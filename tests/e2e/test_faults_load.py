"""Memory and descriptors under load, against a mock engine."""

import contextlib
import os
import threading

import pytest

import faults
from faults import CREATE, ONE, UPGRADE, is_sanitized, memory, read_all, read_until, settled, wire
from harness import wait_for
from mock_engine import CHUNKED, SWITCHED, chunk

mock, serve = faults.mock, faults.serve
pytestmark = pytest.mark.engines("docker26")
MIB = 1 << 20
ATTACH = wire("POST", ONE + "/attach?stream=1&stdin=1", headers=UPGRADE)
LOGS = wire("GET", ONE + "/logs?follow=1&stdout=1")


def test_a_thousand_open_streams_fit_in_16_mib(serve):
    gateway = serve()
    kinds = [(ATTACH + b"echo", b"echo"), (LOGS, b"first"), (wire("GET", "/events"), b"\r\n\r\n")]
    with contextlib.ExitStack() as stack:
        for number in range(1000):
            request, marker = kinds[number % len(kinds)]
            connection = stack.enter_context(gateway.api.connect())
            connection.sendall(request)
            assert read_until(connection, marker)[9:12] in (b"101", b"200")
        print("peak bytes:", memory(gateway, "VmHWM"))
        assert is_sanitized(gateway) or memory(gateway, "VmHWM") <= 16 * MIB
    gateway.recovers()


def pour(connection, piece, counter):
    """Send without end, and count what was taken."""
    with contextlib.suppress(OSError):
        while True:
            connection.sendall(piece)
            counter[0] += len(piece)


@pytest.mark.parametrize(
    "request_, head", [(LOGS, CHUNKED), (ATTACH, SWITCHED)], ids=["logs", "raw"]
)
def test_a_stalled_client_stalls_the_engine(serve, mock, request_, head):
    gateway, taken = serve(), [0]
    piece = chunk(b"x" * 65536)
    mock.on(".*/(logs|attach)", lambda r: r.socket.sendall(head) or pour(r.socket, piece, taken))
    with gateway.api.connect() as connection:
        connection.sendall(request_)
        stalled = wait_for(lambda: settled(lambda: taken[0]))
        for _ in range(200):
            assert gateway.api.get("/_ping").status == 200
        assert taken[0] < 4 * MIB
        while taken[0] < stalled + 8 * MIB:
            assert connection.recv(MIB)
    gateway.recovers()


@pytest.mark.parametrize(
    "piece", [b"x" * 65536, wire("GET", "/_ping") * 1000], ids=["raw", "pipeline"]
)
def test_a_client_that_only_sends_is_stalled(serve, mock, piece):
    gateway, taken, release = serve(), [0], threading.Event()
    mock.on(".*/attach", lambda request: request.socket.sendall(SWITCHED) or not release.wait())
    with gateway.api.connect(timeout=1) as connection:
        if piece.startswith(b"x"):
            connection.sendall(ATTACH)
        pour(connection, piece, taken)
        assert 0 < taken[0] < 4 * MIB
        assert gateway.api.get("/_ping").status == 200
    release.set()
    gateway.recovers()


def mixed_round(gateway):
    """Pipelined, refused, broken and abandoned requests. Returns how many."""
    kept_alive = {
        wire("GET", "/_ping"): 200,
        wire("GET", "/containers/json?all=1"): 200,
        wire("GET", "/containers/one/json"): 200,
        wire("GET", "/containers/absent/json"): 404,
        wire("GET", ONE + "/logs?stdout=1"): 200,
        wire("POST", ONE + "/kill"): 204,
        wire("POST", "/containers/create", CREATE): 201,
        wire("POST", "/containers/create", b'{"Image":"a","HostConfig":{"PidMode":"host"}}'): 403,
        wire("GET", "/plugins"): 403,
    }
    with gateway.api.connect() as connection:
        connection.sendall(b"".join(kept_alive) * 5 + b"not HTTP\r\n\r\n")
        statuses = [int(reply[:3]) for reply in read_all(connection).split(b"HTTP/1.1 ")[1:]]
        assert statuses == [*kept_alive.values()] * 5 + [400]
    abandoned = [ATTACH + b"echo", wire("GET", "/events"), wire("GET", "/_ping"), ATTACH[:20]]
    for request in abandoned:
        with gateway.api.connect() as connection:
            connection.sendall(request)
            assert request == abandoned[-1] or connection.recv(1)
    return len(statuses) + len(abandoned)


def test_memory_and_descriptors_stay_flat(serve, mock):
    """CONTAINER_GATEWAY_TEST_REQUESTS=1000000 gives the long run."""
    gateway = serve()
    total = int(os.environ.get("CONTAINER_GATEWAY_TEST_REQUESTS", "10000"))
    mock.on(".*/logs", CHUNKED + chunk(b"line\n") + chunk(b""))
    sizes = []
    for share in (total // 5, total - total // 5):
        while share > 0:
            share -= mixed_round(gateway)
            mock.changes.clear()
        sizes.append(memory(gateway, "RssAnon"))
    print("bytes after a fifth and after all:", sizes)
    assert is_sanitized(gateway) or sizes[1] - sizes[0] < MIB // 2
    gateway.recovers()

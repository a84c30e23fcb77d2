"""The relay under faults of the engine, the client and the machine, against a mock engine."""

import contextlib
import http.client
import json
import mmap
import resource
import socket
import struct
from pathlib import Path

import pytest

import faults
from binds_support import copy_in, copy_out, state
from faults import CREATE, ONE, UPGRADE, descriptors, read_all, read_until, wire
from grpc_client import CONTROL, Grpc, entry, part
from harness import IMAGE, gateway_binary, process, unique, wait_for
from mock_engine import CHUNKED, SWITCHED, chunk, reply

mock, serve = faults.mock, faults.serve
pytestmark = pytest.mark.engines("docker26")
WHOLE = {
    "length": reply(b"0123456789"),
    "chunks": CHUNKED + chunk(b"01234") + chunk(b"56789") + chunk(b""),
}
REQUESTS = {
    "create": wire("POST", "/containers/create", CREATE),
    "chunked": wire("POST", "/containers/create", headers="Transfer-Encoding: chunked\r\n")
    + chunk(CREATE)
    + chunk(b""),
    "upload": wire("PUT", ONE + "/archive?path=/", headers="Transfer-Encoding: chunked\r\n")
    + chunk(b"\0" * 32)
    + chunk(b""),
    "attach": wire("POST", ONE + "/attach?stream=1&stdin=1", headers=UPGRADE),
    "logs": wire("GET", ONE + "/logs?follow=1&stdout=1"),
    "events": wire("GET", "/events"),
}


def and_close(data):
    return lambda request: request.socket.sendall(data)


def assert_bad_gateway(response, cause=""):
    assert response.status == 502, response
    assert response.message.startswith("container-gateway: ") and cause in response.message


@pytest.mark.parametrize("framing", WHOLE)
def test_a_reply_cut_at_any_byte_never_looks_whole(serve, mock, framing):
    gateway, whole = serve(), WHOLE[framing]
    for length in range(len(whole)):
        mock.on("GET .*/(logs|json)", and_close(whole[:length]))
        for target in (ONE + "/logs?stdout=1", "/containers/json"):
            with contextlib.suppress(http.client.IncompleteRead):
                assert_bad_gateway(gateway.api.get(target))
    mock.on("GET .*/logs", and_close(whole))
    assert gateway.api.get(ONE + "/logs?stdout=1").body == b"0123456789"
    gateway.recovers()


def test_open_streams_end_when_the_engine_dies(serve, mock):
    gateway = serve()
    with contextlib.ExitStack() as stack:
        streams = {}
        for name in ("attach", "logs", "events"):
            streams[name] = stack.enter_context(gateway.api.connect())
            streams[name].sendall(REQUESTS[name])
            read_until(streams[name], b"\r\n\r\n")
        mock.stop()
        for stream in streams.values():
            assert not read_all(stream).endswith(chunk(b""))
    assert_bad_gateway(gateway.api.get("/_ping"), "no engine is reachable")
    mock.start()
    gateway.recovers()


def test_a_restarted_engine_is_examined_again(serve, mock):
    gateway = serve()
    mock.stop()
    mock.version = "27.0.1"
    mock.start()
    assert gateway.api.post(ONE + "/kill").status == 204
    assert len(mock.changes) == 1 and "27.0.1" in gateway.log
    gateway.recovers()


def test_a_hung_engine_times_out_but_a_quiet_stream_lasts(serve, mock):
    gateway = serve("--backend-timeout=1")
    with gateway.api.connect() as quiet:
        quiet.sendall(REQUESTS["attach"])
        read_until(quiet, b"\r\n\r\n")
        for sent in (b"", b"HTTP/1.1 200 OK\r\nContent-", reply({"Id": "x"})[:-3]):
            mock.on("POST .*/create", lambda r, sent=sent: r.socket.sendall(sent) or r.await_end())
            assert_bad_gateway(gateway.api.raw(REQUESTS["create"]), "--backend-timeout")
        assert len(mock.changes) == 4
        quiet.sendall(b"still here")
        read_until(quiet, b"still here")
    gateway.recovers()


@pytest.mark.parametrize(
    "garbage",
    [
        b"\0\xff not HTTP\r\n\r\n",
        b"HTTP/1.1 200 OK\r\nContent-Length: 1\r\nContent-Length: 2\r\n\r\n{}",
        b"HTTP/1.1 200 OK\r\nX: " + b"x" * 200_000,
        CHUNKED + b"zz\r\n",
        SWITCHED,
        reply(b"{broken"),
        reply(b"[" * 100_000),
        reply(b""),
        reply(b"null"),
        reply(7),
        reply([7, None]),
        reply({"Id": 7, "Config": []}),
    ],
    ids=lambda garbage: repr(garbage[-14:]),
)
def test_garbage_from_the_engine_opens_nothing(serve, mock, garbage):
    gateway = serve()
    mock.on("GET /(containers|images|networks|volumes).*", and_close(garbage))
    for method, target in [
        ("POST", "/containers/unknown/kill"),
        ("GET", "/containers/unknown/json"),
        ("DELETE", "/volumes/unknown"),
        ("DELETE", "/networks/unknown"),
        ("DELETE", "/images/unknown"),
    ]:
        response = gateway.api.request(method, target)
        assert response.status in (403, 404, 502) and response.message, (target, response)
    # A list is filtered by the engine and may pass unread, so only its framing is checked.
    with contextlib.suppress(http.client.IncompleteRead):
        assert gateway.api.get("/containers/json").status in (200, 502)
    assert gateway.api.post("/containers/prune").status in (200, 502)
    assert mock.changes == []
    gateway.recovers()


def test_bytes_after_a_reply_are_not_the_next_ones_answer(serve, mock):
    gateway = serve()
    mock.on("GET /_ping", reply(b"OK") + reply(b"stray"))
    assert [gateway.api.get("/_ping").text for _ in range(3)] == ["OK"] * 3
    gateway.recovers()


def test_a_stale_connection_repeats_only_what_changes_nothing(serve, mock):
    gateway = serve()
    mock.on("GET /_ping|POST .*", lambda request: None if request.position else reply(b"OK"))
    assert [gateway.api.get("/_ping").text for _ in range(12)] == ["OK"] * 12
    assert_bad_gateway(gateway.api.post(ONE + "/kill"), "closed the connection")
    assert len(mock.changes) == 1
    gateway.recovers()


def test_a_connection_closed_while_idle_costs_no_request(serve, mock):
    gateway = serve()
    for count in range(1, 30):
        mock.cut()
        assert gateway.api.post(ONE + "/kill").status == 204
        assert len(mock.changes) == count
    gateway.recovers()


@pytest.mark.parametrize("name", REQUESTS)
def test_a_client_may_vanish_at_any_byte(serve, mock, name):
    gateway, request = serve(), REQUESTS[name]
    for length in range(len(request)):
        with gateway.api.connect() as connection:
            connection.sendall(request[:length])
            if length % 2:
                connection.shutdown(socket.SHUT_WR)
                assert read_all(connection).startswith(b"HTTP/1.1 400 ")
    gateway.recovers()
    assert mock.changes == []
    for wanted in (0, 1, 1 << 16):
        with gateway.api.connect() as connection:
            connection.sendall(request)
            assert not wanted or connection.recv(wanted).startswith(b"H")
    gateway.recovers()


def test_a_client_that_stops_waiting_frees_the_engines_connection(serve, mock):
    gateway, ended = serve(), []
    mock.on("POST .*/wait", lambda request: request.await_end() or ended.append(True))
    for rest in (b"", wire("GET", "/_ping")):
        mock.changes.clear()
        with gateway.api.connect() as connection:
            connection.sendall(wire("POST", ONE + "/wait"))
            wait_for(lambda: mock.changes)
            connection.sendall(rest)
    wait_for(lambda: len(ended) == 2)
    gateway.recovers()


def test_descriptors_run_out_and_come_back(serve, mock):
    gateway = serve()
    limit = descriptors(gateway) + 21
    resource.prlimit(gateway.process.pid, resource.RLIMIT_NOFILE, (limit, limit))
    with contextlib.ExitStack() as stack:
        crowd = [stack.enter_context(gateway.api.connect()) for _ in range(60)]
        wait_for(lambda: "Too many open files" in gateway.log)
        replies = []
        for connection in crowd[:15]:
            connection.sendall(REQUESTS["attach"])
            replies.append(read_until(connection, b"\r\n\r\n"))
        assert replies[-1].startswith(b"HTTP/1.1 50") and b"Too many open files" in replies[-1]
        for connection in crowd[:-1]:
            connection.close()
        crowd[-1].sendall(wire("GET", "/_ping", headers="Connection: close\r\n"))
        assert read_all(crowd[-1]).startswith(b"HTTP/1.1 ")
    wait_for(lambda: gateway.api.get("/_ping").status == 200)
    gateway.recovers()


@pytest.fixture(scope="module")
def allocator(tmp_path_factory):
    """The variables that preload the failing allocator, and its control block."""
    if b"__interceptor_malloc" in gateway_binary().read_bytes():
        pytest.skip("the sanitizer's allocator is linked in, so no other can be preloaded")
    folder = tmp_path_factory.mktemp("allocator")
    source = Path(__file__).with_name("failing_allocator.c")
    process.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", folder / "shim.so", source])
    (folder / "control").write_bytes(bytes(24))
    env = {"LD_PRELOAD": folder / "shim.so", "FAILING_ALLOCATOR": folder / "control"}
    env["ASAN_OPTIONS"] = "verify_asan_link_order=0:detect_leaks=0"
    with (folder / "control").open("r+b") as file, mmap.mmap(file.fileno(), 24) as control:
        yield env, control


def exchange(gateway, request):
    with gateway.api.connect() as connection, contextlib.suppress(ConnectionError):
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return read_all(connection)
    return b""


LARGE = json.dumps({"Image": "a", "Env": [f"A{n}={'x' * 90}" for n in range(400)]})[:-1].encode()
HUNGRY = {
    "ping": wire("GET", "/_ping"),
    "list": wire("GET", "/containers/json"),
    "inspect": wire("GET", "/containers/one/json"),
    "create": wire("POST", "/containers/create", LARGE + b',"HostConfig":{"NetworkMode":"none"}}'),
    "refusal": wire("POST", "/containers/create", LARGE + b',"HostConfig":{"PidMode":"host"}}'),
    "attach": REQUESTS["attach"] + b"echo",
}


@pytest.mark.parametrize("lasting", [False, True], ids=["once", "lasting"])
def test_each_allocation_may_fail(serve, mock, allocator, lasting):
    env, control = allocator
    gateway = serve(env=env)
    for name, request in HUNGRY.items():
        mock.changes.clear()
        expected, forwarded = exchange(gateway, request), list(mock.changes)
        assert expected.split()[1] in (b"101", b"200", b"201", b"403"), expected
        for position in range(1, 1000):
            mock.changes.clear()
            control[:] = struct.pack("qqq", position, lasting, 0)
            answer = exchange(gateway, request)
            control[8:16] = control[:8] = bytes(8)
            assert gateway.process.poll() is None, (name, position)
            assert mock.changes in ([], forwarded), (name, position)
            # The right answer, one that is visibly cut short, or the cause.
            is_right = expected.startswith(answer)
            gives_cause = answer.startswith(b"HTTP/1.1 503 ") and b"memory" in answer
            assert is_right or gives_cause, (name, position, answer)
            if not struct.unpack("qqq", control)[2]:
                assert answer == expected and position > 1
                break
        else:
            pytest.fail(f"{name} allocates without end")
    gateway.recovers()


def test_each_allocation_of_a_buildkit_call_may_fail(make_gateway, allocator):
    env, control = allocator
    gateway = make_gateway(env=env, tap=False)
    refused = part(1, "b") + entry(7, "label:a", "x" * 40000) + entry(7, "z-unknown", "1")

    def statuses():
        with contextlib.suppress(ConnectionError, AssertionError), Grpc(gateway.api) as client:
            calls = [(CONTROL + "Info", b""), (CONTROL + "Solve", refused)]
            return [client.call(*call).status for call in calls]
        return [None, None]

    assert statuses() == [0, 7]
    for position in range(1, 1000):
        control[:] = struct.pack("qqq", position, 0, 0)
        answers = statuses()
        control[:8] = bytes(8)
        assert gateway.process.poll() is None, position
        # The right status, UNAVAILABLE (gRPC's 503), or a call that was cut off.
        assert answers[0] in (0, 14, None) and answers[1] in (7, 14, None), (position, answers)
        if not struct.unpack("qqq", control)[2]:
            break
    assert position > 20 and statuses() == [0, 7]


def test_no_failed_allocation_of_a_copy_leaves_a_container_paused(make_gateway, engine, allocator):
    env, control = allocator
    gateway = make_gateway(env=env, tap=False)
    volume = unique()
    target, peer = (gateway.sleeper("-v", f"{volume}:/v") for _ in range(2))
    for copy in (
        lambda: copy_in(gateway, target, "/v", {"file": "text"}),
        lambda: copy_out(gateway, target, "/v/file"),
    ):
        for position in range(1, 1000):
            control[:] = struct.pack("qqq", position, 0, 0)
            status = None
            with contextlib.suppress(ConnectionError, http.client.HTTPException):
                status = copy().status
            assert status in (200, 503, None), position
            wait_for(
                lambda: state(engine, target) == state(engine, peer) == "running", position, 10
            )
            control[:8] = bytes(8)
            if not struct.unpack("qqq", control)[2]:
                break
        assert position > 10 and status == 200


def test_each_allocation_of_a_container_with_binds_may_fail(make_gateway, engine, allocator):
    env, control = allocator
    gateway = make_gateway(env=env, tap=False)
    binds = [f"{gateway.project}:/src"]
    body = {"Image": IMAGE, "Cmd": ["true"], "Volumes": {"/v": {}}, "HostConfig": {"Binds": binds}}
    container = gateway.api.post("/containers/create", body).json()["Id"]
    for path, content, success in (
        ("/containers/create", body, (201,)),
        (f"/containers/{container}/start", None, (204, 304)),
    ):
        for position in range(1, 1000):
            control[:] = struct.pack("qqq", position, 0, 0)
            reply = None
            with contextlib.suppress(ConnectionError, http.client.HTTPException):
                reply = gateway.api.post(path, content)
            control[:8] = bytes(8)
            assert not reply or reply.status in (*success, 503), (path, position, reply.body)
            engine.api.post(f"/containers/{container}/wait")
            if not struct.unpack("qqq", control)[2]:
                break
        assert position > 10 and reply.status in success

"""Single gRPC calls to a real BuildKit: ownership, bad input, limits and back-pressure."""

import contextlib
import hashlib
import re
from pathlib import Path

import pytest

from faults import descriptors
from grpc_client import BRIDGE, CONTENT, CONTROL, Grpc, entry, frame, part, upgrade
from harness import IMAGE, unique, wait_for

pytestmark = pytest.mark.engines("main-docker")
OK, EXHAUSTED, UNIMPLEMENTED, UNAVAILABLE = 0, 8, 12, 14


def open_session(endpoint, name):
    return upgrade(endpoint.api, "/session", f"X-Docker-Expose-Session-Uuid: {name}\r\n")


def test_anothers_session_can_be_neither_used_nor_claimed(gateway, other_gateway):
    name = unique()
    session, status = open_session(other_gateway, name)
    assert status == 101
    with session, Grpc(gateway.api) as client:
        claim, status = open_session(gateway, name)
        claim.close()
        assert status != 101
        claim = [("x-docker-expose-session-uuid", name)]
        assert client.call(CONTROL + "Session", headers=claim, end=False).rule == "build-owner"
        calls = [
            client.start(CONTROL + "Solve", part(1, unique()) + part(5, reference))
            for reference in (name, f"prefix:{name}")
        ]
        assert [client.finish(call).rule for call in calls] == ["build-owner"] * 2


def test_anothers_running_build_is_out_of_reach(gateway, engine):
    ref = unique()
    with Grpc(engine.api) as user, Grpc(gateway.api) as agent:
        running = user.start(CONTROL + "Solve", part(1, ref))
        assert user.call(BRIDGE + "Ping", build=ref).status == OK
        own = agent.start(CONTROL + "Solve", part(1, ref))
        failure = part(2, part(1, 2), part(2, "ended by the agent"))
        assert agent.call(BRIDGE + "Return", failure, build=ref).status == OK
        assert "ended by the agent" in agent.finish(own).message
        assert user.call(BRIDGE + "Ping", build=ref).status == OK
        assert not running.done


def test_blobs_are_those_of_the_projects_history(gateway, other_gateway):
    other_gateway.write("Dockerfile", f"FROM {IMAGE}")
    other_gateway.docker("build", ".")
    with Grpc(other_gateway.api) as owner, Grpc(gateway.api) as stranger:
        history = owner.call(CONTROL + "ListenBuildHistory", part(3, 1)).body
        logs = part(1, re.search(rb"(sha256:\w{64})\n.[\w/.]+status", history)[1])
        assert owner.call(CONTENT + "Read", logs).status == OK
        assert stranger.call(CONTROL + "ListenBuildHistory", part(3, 1)).body == b""
        assert stranger.call(CONTENT + "Read", logs).rule == "build-owner"


def test_an_open_connection_follows_a_reload(gateway):
    request = part(1, "b") + part(8, part(5, part(1, "registry"), entry(2, "ref", "r.example/c")))
    request += part(6, "dockerfile.v0") + entry(7, "newer", "1")
    with Grpc(gateway.api) as client:
        assert client.call(CONTROL + "Solve", request).rule == "denied-build-parameter"
        gateway.reload("allow: {fields: [newer]}\nimages: {pull: [alpine]}")
        assert client.call(CONTROL + "Solve", request).rule == "image-pull"


def test_bad_calls_are_refused_and_the_connection_lives(gateway):
    workers = CONTROL + "ListWorkers"
    with Grpc(gateway.api) as client:
        for raw in (b"", b"\0\0", frame(b"\x0a\x05ab"), frame(b"") * 2, b"\1\0\0\0\0"):
            assert client.call(workers, raw=raw).rule == "malformed", raw
        assert client.call(workers, raw=b"\0\1\0\0\1", end=False).status == EXHAUSTED
        assert client.call(workers, headers=[("large", "x" * 17000)]).status is None
        assert client.call(CONTROL + "Newer").status == UNIMPLEMENTED
        assert client.call(workers, part(1, "id==" + "x" * 1_000_000)).status == OK
        assert b"linux" in client.call(workers).body


def test_calls_together_are_limited(gateway):
    workers, largest = CONTROL + "ListWorkers", b"\0\1\0\0\0"
    with Grpc(gateway.api) as client:
        calls = [client.start(workers, raw=largest, end=False) for _ in range(4)]
        assert client.call(workers, part(1, "id==x")).status == EXHAUSTED
        assert not any(call.done for call in calls)
    with contextlib.ExitStack() as stack:
        clients = [stack.enter_context(Grpc(gateway.api)) for _ in range(5)]
        for client in clients[:4]:
            for _ in range(249):
                client.start(workers, raw=b"", end=False)
            assert client.call(workers, part(1, "id==x")).status == OK
        for _ in range(1023 - 4 * 249):
            clients[4].start(workers, raw=b"", end=False)
        assert clients[4].call(workers).status == OK
        clients[4].start(workers, raw=b"", end=False)
        assert clients[4].call(workers).status == EXHAUSTED


def test_a_stalled_stream_holds_back_only_itself(make_gateway):
    gateway, ref = make_gateway(tap=False), unique()
    image = part(3, part(1, f"docker-image://{IMAGE}"), entry(2, "image.resolvemode", "local"))
    digest = hashlib.sha256(image).hexdigest()
    graph = part(1, part(1, image), part(1, part(1, part(1, f"sha256:{digest}"))))

    def bytes_read():
        return int(
            re.search(r"rchar: (\d+)", Path(f"/proc/{gateway.process.pid}/io").read_text())[1]
        )

    with Grpc(gateway.api, stalled=True) as client:
        client.start(CONTROL + "Solve", part(1, ref))
        solved = client.call(BRIDGE + "Solve", graph + part(5, 1) + part(6, 1), build=ref)
        read = part(1, re.search(rb"[a-z0-9]{25}", solved.body)[0]) + part(2, "/bin/busybox")
        before = bytes_read()
        stalled = client.start(BRIDGE + "ReadFile", read, build=ref)
        client.until(lambda: len(stalled.body) == 65535)
        for _ in range(20):
            assert client.call(CONTROL + "Info").status == OK
        assert bytes_read() - before < 256 << 10
        client.stalled = False
        client.http.acknowledge_received_data(65535, stalled.id)
        assert Path("/bin/busybox").read_bytes() in client.finish(stalled).body


def test_a_lost_engine_is_reported(gateway):
    ref = unique()
    with Grpc(gateway.api) as client:
        running = client.start(CONTROL + "Solve", part(1, ref))
        assert client.call(BRIDGE + "Ping", build=ref).status == OK
        gateway.tap.cut()
        assert client.finish(running).status == UNAVAILABLE
        assert running.message.startswith("container-gateway: the engine's BuildKit did not")
    with Grpc(gateway.api) as client:
        assert client.call(CONTROL + "Info").status == OK


def test_a_client_may_vanish_or_talk_nonsense_at_any_byte(make_gateway):
    gateway = make_gateway(tap=False)
    with Grpc(gateway.api) as client:
        sent = []
        real, client.socket = client.socket, type("Recorder", (), {"sendall": sent.append})
        client.start(CONTROL + "ListWorkers", part(1, "id==x"))
        client.socket = real
        before = descriptors(gateway)
    script = b"".join(sent)
    for length in range(len(script) + 1):
        for tail in (b"", b"\xff" * 16):
            with upgrade(gateway.api, "/grpc")[0] as connection:
                connection.sendall(script[:length] + tail)
    wait_for(lambda: descriptors(gateway) < before)
    with Grpc(gateway.api) as client:
        assert client.call(CONTROL + "Info").status == OK


def test_the_other_calls_of_a_refused_build_end_with_it(gateway):
    ref = unique()
    with Grpc(gateway.api) as client:
        early = client.start(CONTROL + "Status", part(1, ref))
        ping = client.start(BRIDGE + "Ping", build=ref)
        refused = client.call(CONTROL + "Solve", part(1, ref) + part(9, "device"))
        assert refused.rule == "build-entitlement"
        assert client.finish(early).status == OK
        # A client prints whichever error comes first.
        for other in (client.finish(ping), client.call(BRIDGE + "Ping", build=ref)):
            assert (other.status, other.message) == (refused.status, refused.message)
        assert client.call(CONTROL + "Status", part(1, ref)).status == OK
    assert [line["rule"] for line in gateway.audit() if line.get("rule")] == ["build-entitlement"]

"""HTTP as real clients speak it, and as broken ones do."""

import contextlib
import hashlib
import http.client
import json
import os
import resource
import socket
import stat
import time

import pytest

from harness import IMAGE, unique, wait_for


def read_all(connection):
    return b"".join(iter(lambda: connection.recv(65536), b""))


def test_main_job(gateway, engine):
    for client in engine.clients:
        assert gateway.run(IMAGE, "echo", "hello", client=client).out == "hello"
        keys = gateway.write(gateway.home / ".ssh/id", "secret").parent
        refused = gateway.run("-v", f"{keys}:/x", IMAGE, client=client, check=False)
        assert refused.returncode != 0
        assert "container-gateway: bind-mount: " in refused.stderr
        assert "docs/setup/sandbox-troubleshooting.md#docker--podman" in refused.stderr
    for path in gateway.run_dir.iterdir():
        assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_output_after_the_end_of_input(gateway, engine):
    late = ("sh", "-c", "cat; sleep 0.3; echo late; exit 7")
    container = gateway.sleeper()
    for client in engine.clients:
        # Not with --rm: Podman 4 may then tell the docker CLI that the status was 0.
        run = ("run", "-i", "--network=none", IMAGE, *late)
        ran = gateway.cli(*run, input="x\n", client=client, check=False)
        assert (ran.stdout, ran.returncode) == ("x\nlate\n", 7)
        ran = gateway.cli("exec", "-i", container, *late, input="x\n", client=client, check=False)
        assert (ran.stdout, ran.returncode) == ("x\nlate\n", 7)


@pytest.mark.engines("main")
def test_bulk_data_arrives_whole_both_ways(make_gateway):
    gateway = make_gateway(tap=False)
    data = os.urandom(24 << 20)
    container = gateway.sleeper()
    gateway.docker("exec", "-i", container, "sh", "-c", "cat >/tmp/f", input=data, text=False)
    digest = gateway.docker("exec", container, "sha256sum", "/tmp/f").out.split()[0]
    assert digest == hashlib.sha256(data).hexdigest()
    gateway.docker("cp", f"{container}:/tmp/f", "copy")
    assert (gateway.project / "copy").read_bytes() == data


@pytest.mark.engines("main")
def test_exec_without_an_upgrade_header(gateway):
    streams = {"AttachStdin": True, "AttachStdout": True, "Cmd": ["sh", "-c", "cat; echo late"]}
    made = gateway.api.post(f"/containers/{gateway.sleeper()}/exec", streams).json()
    with gateway.api.connect() as connection:
        start = f"POST /exec/{made['Id']}/start HTTP/1.1\r\nContent-Length: 2\r\n\r\n{{}}"
        connection.sendall(start.encode() + b"early\n")
        connection.shutdown(socket.SHUT_WR)
        head, _, frames = read_all(connection).partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 200 ")
    assert b"Transfer-Encoding" not in head
    assert b"early\n" in frames
    assert frames.endswith(b"late\n")


@pytest.mark.engines("main")
def test_a_failed_upgrade_does_not_open_a_way_round_the_policy(gateway):
    container = gateway.sleeper()
    made = gateway.api.post(f"/containers/{container}/exec", {"Cmd": ["true"]}).json()
    gateway.docker("kill", container)
    gateway.docker("wait", container)
    upgrade = "Connection: Upgrade\r\nUpgrade: tcp\r\nContent-Length: 2"
    with gateway.api.connect() as connection:
        connection.sendall(
            f"POST /exec/{made['Id']}/start HTTP/1.1\r\n{upgrade}\r\n\r\n{{}}"
            "GET /system/df HTTP/1.1\r\nConnection: close\r\n\r\n".encode()
        )
        answers = read_all(connection)
    assert b"denied-endpoint" in answers
    assert not gateway.tap.find(path="system/df")


@pytest.mark.engines("main")
def test_pipelining_keeps_order(gateway):
    requests = [
        "HEAD /_ping HTTP/1.1\r\n\r\n",
        "HEAD /swarm HTTP/1.1\r\n\r\n",
        "POST /swarm/init HTTP/1.1\r\n\r\n",
        "GET /containers/absent/json HTTP/1.1\r\n\r\n",
        "GET /_ping HTTP/1.0\r\n\r\n",
    ]
    with gateway.api.connect() as connection:
        connection.sendall("".join(requests).encode())
        connection.shutdown(socket.SHUT_WR)
        answers = read_all(connection).split(b"HTTP/1.1 ")[1:]
    assert [answer[:3] for answer in answers] == [b"200", b"403", b"403", b"404", b"200"]
    assert answers[0].endswith(b"\r\n\r\n")
    assert answers[1].endswith(b"\r\n\r\n")
    assert answers[4].endswith(b"\r\n\r\nOK")


@pytest.mark.engines("main")
def test_expect_and_chunks(gateway):
    name = unique()
    body = json.dumps({"Name": name}).encode()
    head = b"POST /volumes/create HTTP/1.1\r\nExpect: 100-continue\r\nTransfer-Encoding: chunked"
    with gateway.api.connect() as connection:
        connection.sendall(head + b"\r\n\r\n")
        assert connection.recv(100) == b"HTTP/1.1 100 Continue\r\n\r\n"
        for byte in body:
            connection.sendall(b"1\r\n%c\r\n" % byte)
        connection.sendall(b"0\r\n\r\n")
        with http.client.HTTPResponse(connection) as response:
            response.begin()
            assert json.load(response)["Name"] == name
    refused = b"POST /plugins/pull HTTP/1.1\r\nExpect: 100-continue\r\nContent-Length: 9\r\n\r\n"
    with gateway.api.connect() as connection:
        connection.sendall(refused)
        assert read_all(connection).startswith(b"HTTP/1.1 403 ")


@pytest.mark.engines("main")
def test_quiet_streams_outlast_the_backend_timeout(make_gateway):
    gateway = make_gateway()
    script = "echo first; while [ ! -e /tmp/go ]; do sleep 0.1; done; echo second; exit 3"
    container = gateway.docker("run", "-d", "--network=none", IMAGE, "sh", "-c", script).out
    gateway.flags = ["--backend-timeout", "2"]
    gateway.reload("")
    logs = gateway.docker("logs", "-f", container, background=True)
    waiting = gateway.cli("wait", container, background=True)
    assert logs.stdout.readline() == "first\n"
    time.sleep(4)
    gateway.engine.docker("exec", "-d", container, "touch", "/tmp/go")
    assert logs.stdout.readline() == "second\n"
    assert waiting.stdout.readline() == "3\n"


@pytest.mark.engines("docker26")
def test_a_client_that_leaves_frees_its_engine_connection(make_gateway, engine):
    gateway = make_gateway(tap=False)

    def listeners():
        return engine.api.get("/info").json()["NEventsListener"]

    assert gateway.api.get("/_ping").status == 200
    before = listeners()
    with gateway.api.connect() as connection:
        connection.sendall(b"GET /events HTTP/1.1\r\n\r\n")
        connection.shutdown(socket.SHUT_WR)
        wait_for(lambda: listeners() == before + 1)
    wait_for(lambda: listeners() == before)


def post(body, length=None):
    head = f"POST /volumes/create HTTP/1.1\r\nContent-Length: {length or len(body)}\r\n\r\n"
    return head.encode() + body


BAD_INPUT = [
    (b"GARBAGE\r\n\r\n", 400, "not valid HTTP"),
    (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", 400, "not valid HTTP"),
    (
        b"POST /_ping HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n",
        400,
        "HTTP",
    ),
    (b"GET /_ping HTTP/1.1\r\nA: " + b"a" * (128 << 10) + b"\r\n\r\n", 431, "128 KiB"),
    (b"GET /_ping HTTP/1.1\r\n" + b"A: a\r\n" * 129 + b"\r\n", 431, "128 lines"),
    (post(b" " * ((1 << 20) - 1) + b"{}"), 413, "1024 KiB"),
    (post(b"", length=1 << 40), 413, "1024 KiB"),
    (post(b'{"Name":'), 403, "malformed: the body is not usable JSON"),
    (post(b"[" * 65 + b"]" * 65), 403, "deeper than 64"),
    (post(b'{"Name":"a"}{}'), 403, "trailing"),
    (post(b'{"Name":"a","Name":"b"}'), 403, "ambiguous-field"),
    (b"GET /\x1b[2J HTTP/1.1\r\n\r\n", 400, "not valid HTTP"),
    (b"POST /v1.23/containers/a/start HTTP/1.1\r\n\r\n", 403, "api-version"),
    (b"DELETE /containers/a?link=1 HTTP/1.1\r\n\r\n", 403, "denied-query"),
    (b"POST /swarm/init HTTP/1.1\r\n\r\n", 403, "denied-endpoint"),
    (b"POST /nothing HTTP/1.1\r\n\r\n", 403, "unknown-endpoint"),
]


@pytest.mark.engines("main")
def test_bad_input_is_named_and_goes_no_further(gateway):
    for data, status, cause in BAD_INPUT:
        with gateway.tap.sees_nothing("_ping|volumes/create|nothing"):
            response = gateway.api.raw(data)
        assert (response.status, cause in response.message) == (status, True), (data[:60], response)
        assert response.message.startswith("container-gateway: ")
    assert gateway.api.raw(post(b" " * ((1 << 20) - 2) + b"{}")).status in (200, 201)


@pytest.mark.engines("main")
def test_a_form_body_is_not_read_as_query(gateway):
    container = gateway.sleeper()
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    gateway.api.post(f"/containers/{container}/kill?signal=CONT", body="signal=KILL", headers=form)
    (sent,) = gateway.tap.find("POST", "/kill")
    assert (sent.query, sent.body, sent.headers["Content-Type"]) == (
        {"signal": ["CONT"]},
        b"",
        None,
    )


@pytest.mark.engines("docker26")
def test_limits_on_connections_and_slow_heads(make_gateway):
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    gateway = make_gateway(tap=False)

    def connect(stack):
        connection = stack.enter_context(socket.socket(socket.AF_UNIX))
        connection.connect(str(gateway.docker_socket))
        return connection

    with contextlib.ExitStack() as stack:
        for _ in range(4096):
            connect(stack)
        assert "more than 4096 connections" in gateway.api.get("/_ping").message
    wait_for(lambda: gateway.api.get("/_ping").status == 200)
    with contextlib.ExitStack() as stack:
        slow = [connect(stack) for _ in range(128)]
        for connection in slow:
            connection.sendall(b"GET /_ping HT")
        assert gateway.api.get("/_ping").status == 200
        assert "128 requests are still arriving" in gateway.api.raw(b"GET /_ping HT").message
        assert b"did not arrive within 30 seconds" in read_all(slow[0])


@pytest.mark.engines("docker26")
def test_no_engine(make_gateway, tmp_path):
    gateway = make_gateway(tap=False, upstream=tmp_path / "absent.sock")
    response = gateway.api.get("/containers/json")
    assert response.status == 502
    assert response.message.startswith("container-gateway: no engine is reachable")
    assert "absent.sock: No such file or directory" in response.message

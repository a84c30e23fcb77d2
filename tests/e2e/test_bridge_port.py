"""The gateway's loopback port, spoken to as docs/setup/claude-code.md describes."""

import contextlib
import hmac
import os
import socket
import struct

import pytest

from claude_session import Session
from harness import IMAGE, wait_for

pytestmark = pytest.mark.engines("docker26")

OPEN_API, OPEN_PORT, DATA, END, CLOSE, CREDIT, PORTS, MIRRORED = range(1, 9)
WAITING_MAX = 64
SANDBOXES_MAX = 64


@pytest.fixture
def session(make_gateway):
    return Session.begin(make_gateway)


@pytest.fixture
def connect(session, engine):
    """Connects to the session's port, which exists only in the engine's network namespace."""
    path = session.gateway.base / "port.sock"
    relay = [f"UNIX-LISTEN:{path},fork,backlog=256", f"TCP:127.0.0.1:{session.port}"]
    engine.exec("socat", "-t0", *relay, background=True)
    with contextlib.ExitStack() as stack:

        def connect():
            peer = stack.enter_context(socket.socket(socket.AF_UNIX))
            peer.settimeout(60)
            wait_for(lambda: peer.connect_ex(str(path)) == 0)
            return peer

        yield connect


def secret_of(session):
    path = session.runtime_directory / "bridge-secret"
    assert path.stat().st_mode & 0o777 == 0o600
    return bytes.fromhex(path.read_text())


def proof(secret, step, port, greeting, challenge=bytes(16)):
    return hmac.digest(secret, struct.pack(">BH", step, port) + greeting + challenge, "sha256")


def receive(peer, size):
    data = b""
    with contextlib.suppress(ConnectionResetError):
        while len(data) < size and (piece := peer.recv(size - len(data))):
            data += piece
    return data


class Link:
    def __init__(self, session, connect):
        secret, port, name = secret_of(session), session.port, os.urandom(16)
        self.up, self.down = connect(), connect()
        for lane, peer in enumerate([self.up, self.down]):
            greeting = bytes([1, lane]) + name
            peer.sendall(greeting + proof(secret, 1, port, greeting))
            challenge = receive(peer, 16)
            assert receive(peer, 32) == proof(secret, 2, port, greeting, challenge)
            peer.sendall(proof(secret, 3, port, greeting, challenge))

    def send(self, kind, stream, value=0):
        self.up.sendall(struct.pack(">III", kind << 24, stream, value))

    def next(self, *kinds):
        """The next frame of one of `kinds`, as (kind, payload); None at the link's end."""
        while header := receive(self.down, 12):
            first, _, value = struct.unpack(">III", header)
            kind, payload = first >> 24, receive(self.down, first & 0xFFFFFF)
            if kind == PORTS:
                self.send(MIRRORED, 0, value)
            if kind in kinds:
                return kind, payload
        return None


def test_a_peer_without_the_secret_learns_nothing(session, connect):
    greeting = bytes([1, 0]) + bytes(16)
    attempts = [
        b"GET /containers/json HTTP/1.1\r\nHost: localhost\r\nOrigin: http://example\r\n\r\n",
        greeting + proof(bytes(32), 1, session.port, greeting),
        greeting + proof(secret_of(session), 1, session.port - 1, greeting),
    ]
    for attempt in attempts:
        peer = connect()
        peer.sendall(attempt)
        assert receive(peer, 1) == b""


def test_a_replayed_greeting_opens_no_link(session, connect):
    peers = [connect(), connect()]
    for lane, peer in enumerate(peers):
        greeting = bytes([1, lane]) + bytes(16)
        peer.sendall(greeting + proof(secret_of(session), 1, session.port, greeting))
        peer.sendall(receive(peer, 48)[16:])
    assert [receive(peer, 1) for peer in peers] == [b"", b""]


def test_silent_peers_are_dropped_and_lock_nobody_out(session, connect):
    silent = [connect() for _ in range(WAITING_MAX + 1)]
    assert session.run("docker ps -q && echo served").out == "served"
    assert {receive(peer, 1) for peer in silent} == {b""}


def test_one_link_past_the_limit_is_closed(session, connect):
    for _ in range(SANDBOXES_MAX):
        assert Link(session, connect).next(PORTS)
    assert Link(session, connect).next(PORTS) is None


def test_only_ports_of_own_running_containers_are_dialled(session, connect, other_gateway, engine):
    greet = ("sh", "-c", "trap exit TERM; nc -ll -p 80 -e echo hello & wait")
    other_gateway.docker("run", "-d", "-p", "18061:80", IMAGE, *greet)
    own = session.gateway.docker("run", "-d", "-p", "18060:80", IMAGE, *greet).out
    for port in (18060, 18061):
        wait_for(
            lambda p=port: engine.exec("socat", "-u", f"TCP:127.0.0.1:{p}", "-", check=False).out
        )
    link = Link(session, connect)
    assert link.next(PORTS) == (PORTS, struct.pack(">H", 18060))
    link.send(OPEN_PORT, 1, 18060)
    assert link.next(DATA, CLOSE) == (DATA, b"hello\n")
    for stream, port in enumerate([18061, session.port, 18060 + 65536], start=2):
        link.send(OPEN_PORT, stream, port)
        assert link.next(DATA, CLOSE) == (CLOSE, b"")

    engine.docker("stop", own)
    other_gateway.docker("run", "-d", "-p", "18060:80", IMAGE, *greet)
    link.send(OPEN_PORT, 9, 18060)
    assert link.next(DATA, CLOSE) == (CLOSE, b"")


def test_an_impostor_gets_neither_the_secret_nor_a_request(session, engine):
    session.gateway.command("stop")
    heard = session.gateway.base / "heard"
    listen = f"TCP-LISTEN:{session.port},bind=127.0.0.1,fork,reuseaddr"
    engine.exec("socat", listen, f"SYSTEM:head -c 48 /dev/zero; cat >>{heard}", background=True)
    wait_for(lambda: engine.exec("ss", "-Hltn", f"sport = :{session.port}").out)
    assert "did not prove" in session.run("docker ps", check=False).stderr
    greetings = wait_for(lambda: heard.exists() and heard.read_bytes())
    assert len(greetings) % 50 == 0 and b"HTTP" not in greetings
    assert secret_of(session) not in greetings
    assert secret_of(session).hex() not in session.env_file.read_text()

    session.start()
    report = session.gateway.command("doctor", check=False)
    assert report.returncode == 1 and "settings --port" in report.stdout


def test_removing_the_setting_closes_the_port_and_its_links(session, connect, engine):
    link, port, settings = Link(session, connect), session.port, session.settings
    assert link.next(PORTS)
    del settings["sandbox"]["network"]
    session.settings = settings
    session.start()
    assert link.next(DATA) is None
    assert engine.exec("ss", "-Hltn", f"sport = :{port}").out == ""

"""A stand-in for Docker that misbehaves on request. It serves for faults and load only."""

import contextlib
import json
import re
import socket
import threading
from dataclasses import dataclass
from pathlib import Path

from harness import OWNER_LABEL

CONTAINER = "c" * 64
CHUNKED = b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
SWITCHED = b"HTTP/1.1 101 UPGRADED\r\nConnection: Upgrade\r\nUpgrade: tcp\r\n\r\n"


def reply(body=None, status=200):
    if status == 204:
        return b"HTTP/1.1 204 No Content\r\n\r\n"
    data = body if isinstance(body, bytes) else json.dumps(body).encode()
    head = f"HTTP/1.1 {status} X\r\nContent-Type: application/json\r\nContent-Length: {len(data)}"
    return head.encode() + b"\r\n\r\n" + data


def chunk(data):
    return b"%x\r\n%s\r\n" % (len(data), data)


@dataclass
class Request:
    method: str
    path: str  # without version and query
    body: bytes
    socket: socket.socket
    reader: object
    position: int  # how many requests its connection has had before it

    def await_end(self):
        """Block until the gateway closes the connection."""
        while self.reader.read1(1 << 16):
            pass


def echo(request):
    request.socket.sendall(SWITCHED)
    while data := request.reader.read1(1 << 16):
        request.socket.sendall(data)


def follow(request):
    request.socket.sendall(CHUNKED + chunk(b"first\n"))
    request.await_end()


def read_body(reader, head):
    if length := re.search(rb"content-length: (\d+)", head):
        body = reader.read(int(length[1]))
        if len(body) < int(length[1]):
            raise EOFError
        return body
    body = b""
    while b"transfer-encoding: chunked" in head:
        line = reader.readline()
        if not line:
            raise EOFError
        body += reader.read(int(line, 16) + 2)[:-2]
        if not int(line, 16):
            break
    return body


class MockEngine:
    """`on(pattern, answer)` overrides the answer to "METHOD /path".

    An answer is bytes, or a function of the Request that returns bytes, or None to close the
    connection. `changes` lists each whole request that is not a GET or HEAD.
    """

    def __init__(self, path):
        self.path = Path(path)
        self.changes = []
        self.connections = set()
        self.version = "26.1.5"
        self._listener = None
        self._routes = []

    def serve_for(self, project):
        labels = {OWNER_LABEL: str(project)}
        container = {"Id": CONTAINER, "Name": "/one", "Config": {"Labels": labels}}
        container |= {"State": {"Running": True}, "HostConfig": {}, "Mounts": []}
        listed = {"Id": CONTAINER, "Names": ["/one"], "Labels": labels, "State": "running"}
        self._routes = []
        for pattern, answer in {
            ".*": reply({"message": "not found"}, 404),
            "GET /version": lambda _: reply({"Version": self.version, "ApiVersion": "1.45"}),
            "GET /info": reply({"SecurityOptions": []}),
            "GET /_ping": reply(b"OK"),
            "GET /networks": reply([]),
            "GET /volumes": reply({"Volumes": []}),
            "GET /containers/json": reply([listed]),
            f"GET /containers/(one|{CONTAINER})/json": reply(container),
            "GET /images/.*/json": reply({"Id": "sha256:" + "a" * 64, "Config": {}}),
            "POST /containers/create": reply({"Id": CONTAINER, "Warnings": []}, 201),
            "POST /containers/.*/(kill|start|stop)": reply(status=204),
            "PUT /containers/.*/archive": reply(b""),
            "POST /containers/.*/attach": echo,
            "GET /containers/.*/logs": follow,
            "GET /events": lambda request: request.socket.sendall(CHUNKED) or request.await_end(),
        }.items():
            self.on(pattern, answer)

    def on(self, pattern, answer):
        self._routes.insert(0, (re.compile(pattern), answer))

    def start(self):
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(self.path))
        self._listener.listen(2048)
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()

    def cut(self):
        for connection in list(self.connections):
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def stop(self):
        if self._listener:
            self.path.unlink()
            self._listener.shutdown(socket.SHUT_RDWR)
            self._listener = None
        self.cut()

    def _accept(self, listener):
        with listener, contextlib.suppress(OSError):
            while True:
                connection = listener.accept()[0]
                self.connections.add(connection)
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection):
        with connection, connection.makefile("rb") as reader:
            with contextlib.suppress(OSError, EOFError):
                position = 0
                while self._answer(connection, reader, position):
                    position += 1
            self.connections.discard(connection)

    def _answer(self, connection, reader, position):
        head = b""
        while not head.endswith(b"\r\n\r\n"):
            if not (line := reader.readline()):
                return False
            head += line
        method, path = re.match(r"(\w+) (?:/v[\d.]+)?([^? ]*)", head.decode()).groups()
        body = read_body(reader, head.lower())
        request = Request(method, path, body, connection, reader, position)
        if method not in ("GET", "HEAD"):
            self.changes.append((method, path, body))
        answer = next(a for pattern, a in self._routes if pattern.fullmatch(f"{method} {path}"))
        data = answer(request) if callable(answer) else answer
        if data:
            connection.sendall(data)
        return bool(data)

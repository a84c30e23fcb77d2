"""A relay in front of an engine that records the requests passing through it."""

import contextlib
import http.client
import io
import json
import os
import re
import socket
import threading
from dataclasses import dataclass
from urllib.parse import parse_qs, unquote

from .client import Client

BODY_KEPT = 1 << 20
REQUEST_LINE = re.compile(rb"([A-Z]+) (\S+) HTTP/1\.[01]\r\n")


@dataclass
class Request:
    method: str
    target: str
    headers: http.client.HTTPMessage
    body: bytes = b""  # without chunk framing; the first BODY_KEPT bytes

    @property
    def path(self):
        """The decoded path, without its version prefix."""
        return unquote(re.sub(r"^/v[0-9][^/]*", "", self.target.partition("?")[0]))

    @property
    def query(self):
        return parse_qs(self.target.partition("?")[2], keep_blank_values=True)

    def json(self):
        return json.loads(self.body)

    def __repr__(self):
        return f"<{self.method} {self.target}>"


class _Recorder:
    """Finds the requests in one connection's bytes. Bytes that are no request and follow no
    upgrade are recorded with the method RAW, so that nothing passes unseen."""

    def __init__(self, record):
        self._record = record
        self._pending = bytearray()
        self._steps = self._requests()

    def feed(self, data):
        self._pending += data
        next(self._steps)

    def _until(self, end):
        while (index := self._pending.find(end)) < 0:
            yield
        taken = bytes(self._pending[: index + len(end)])
        del self._pending[: len(taken)]
        return taken

    def _body(self, request, size):
        while size:
            while not self._pending:
                yield
            count = min(size, len(self._pending))
            request.body += self._pending[: min(count, BODY_KEPT - len(request.body))]
            del self._pending[:count]
            size -= count

    def _chunks(self, request):
        while size := int((yield from self._until(b"\r\n")).split(b";")[0], 16):
            yield from self._body(request, size)
            yield from self._until(b"\r\n")
        while (yield from self._until(b"\r\n")) != b"\r\n":
            pass

    def _requests(self):
        upgraded = False
        while True:
            while not self._pending:
                yield
            # A failed upgrade leaves the connection speaking HTTP, so go by what comes next.
            if upgraded and not REQUEST_LINE.match(self._pending):
                self._pending.clear()
                continue
            head = yield from self._until(b"\r\n\r\n")
            if not (line := REQUEST_LINE.match(head)):
                self._record(Request("RAW", "", http.client.HTTPMessage(), head))
                upgraded = True
                continue
            headers = http.client.parse_headers(io.BytesIO(head[line.end() :]))
            request = Request(line[1].decode(), line[2].decode("latin-1"), headers)
            self._record(request)
            if "Transfer-Encoding" in headers:
                yield from self._chunks(request)
            else:
                yield from self._body(request, int(headers.get("Content-Length", 0)))
            upgraded = "Upgrade" in headers


class Tap:
    """Listens on `path` and relays to `upstream`, hijacked streams and half-closes included.
    A request is recorded, and shown to `on_request`, before the engine gets it. If that returns
    bytes, they are the answer and the engine gets nothing."""

    def __init__(self, path, upstream):
        self.path = path
        self.requests = []
        self.on_request = lambda request: None
        self._upstream = Client(upstream)
        self._open = set()
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen(1024)
        threading.Thread(target=self._accept, daemon=True).start()

    def clear(self):
        self.requests.clear()

    def find(self, method=None, path=""):
        """The requests with this method whose path matches the regular expression."""
        return [r for r in self.requests if method in (None, r.method) and re.search(path, r.path)]

    @property
    def changes(self):
        """All but GET and HEAD, which the gateway also sends for its own look-ups."""
        return [r for r in self.requests if r.method not in ("GET", "HEAD")]

    @contextlib.contextmanager
    def sees_nothing(self, path=None):
        """Assert that the block sends no change, nor any request to a path matching `path`."""
        self.clear()
        yield
        seen = self.changes + (self.find(path=path) if path else [])
        assert not seen, f"the engine saw {seen}"

    def cut(self):
        """Drop every open connection, as an engine that dies would."""
        for connection in list(self._open):
            _shut(connection, socket.SHUT_RDWR)

    def close(self):
        _shut(self._listener, socket.SHUT_RDWR)
        self._listener.close()
        self.cut()
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.path)

    def _accept(self):
        with contextlib.suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._serve, args=(client,), daemon=True).start()

    def _serve(self, client):
        def record(request):
            self.requests.append(request)
            if answer := self.on_request(request):
                client.sendall(answer)
                raise ConnectionAbortedError

        with contextlib.suppress(OSError), client, self._upstream.connect(None) as engine:
            self._open |= {client, engine}
            replies = threading.Thread(target=_pump, args=(engine, client), daemon=True)
            replies.start()
            _pump(client, engine, _Recorder(record).feed)
            replies.join()
            self._open -= {client, engine}


def _shut(connection, how):
    with contextlib.suppress(OSError):
        connection.shutdown(how)


def _pump(source, sink, observe=None):
    try:
        while data := source.recv(65536):
            if observe:
                observe(data)
            sink.sendall(data)
    except OSError:
        _shut(source, socket.SHUT_RD)
    finally:
        _shut(sink, socket.SHUT_WR)

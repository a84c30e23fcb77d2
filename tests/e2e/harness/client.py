"""HTTP over a unix socket, well-formed or raw."""

import http.client
import json as jsonlib
import socket
from dataclasses import dataclass
from urllib.parse import urlencode

from .process import TIMEOUT


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode(errors="replace")

    def json(self):
        return jsonlib.loads(self.body)

    @property
    def message(self):
        return self.json()["message"]

    @property
    def rule(self):
        """The rule that a refusal names; None for any other response."""
        if self.status != 403 or not self.message.startswith("container-gateway: "):
            return None
        return self.message.split(": ")[1]

    def __repr__(self):
        return f"<{self.status} {self.text[:2000]}>"


class Client:
    """Makes each request on a new connection. Targets are sent as written."""

    def __init__(self, path):
        self.path = path

    def connect(self, timeout=TIMEOUT):
        """A connected socket, for the caller to close."""
        connection = socket.socket(socket.AF_UNIX)
        try:
            connection.connect(str(self.path))
        except OSError:
            connection.close()
            raise
        connection.settimeout(timeout)
        return connection

    def connection(self, timeout=TIMEOUT):
        """An http.client connection, for streams and keep-alive; the caller closes it."""
        connection = http.client.HTTPConnection("engine", timeout=timeout)
        connection.sock = self.connect(timeout)
        return connection

    def request(
        self, method, target, json=None, *, body=None, query=None, headers=None, timeout=TIMEOUT
    ):
        """Values of `query` that are not strings are sent as JSON, as `filters` must be."""
        headers = dict(headers or {})
        if json is not None:
            body = jsonlib.dumps(json)
            headers.setdefault("Content-Type", "application/json")
        if query:
            target += "?" + urlencode(
                {k: v if isinstance(v, str) else jsonlib.dumps(v) for k, v in query.items()}
            )
        connection = self.connection(timeout)
        try:
            try:
                connection.request(
                    method, target, body.encode() if isinstance(body, str) else body, headers
                )
            except (BrokenPipeError, ConnectionResetError):
                pass  # a refusal can come before the whole body is sent
            response = connection.getresponse()
            return Response(response.status, response.headers, response.read())
        finally:
            connection.close()

    def get(self, target, **options):
        return self.request("GET", target, **options)

    def head(self, target, **options):
        return self.request("HEAD", target, **options)

    def post(self, target, json=None, **options):
        return self.request("POST", target, json, **options)

    def put(self, target, json=None, **options):
        return self.request("PUT", target, json, **options)

    def delete(self, target, **options):
        return self.request("DELETE", target, **options)

    def raw(self, data, timeout=TIMEOUT):
        """Send these bytes and parse the first response."""
        with self.connect(timeout) as connection:
            try:
                connection.sendall(data)
            except (BrokenPipeError, ConnectionResetError):
                pass
            with http.client.HTTPResponse(connection) as response:
                response.begin()
                return Response(response.status, response.headers, response.read())

    def answers(self):
        """Whether anything accepts connections on the socket."""
        try:
            self.connect().close()
        except OSError:
            return False
        return True

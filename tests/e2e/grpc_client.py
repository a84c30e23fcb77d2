"""A bare gRPC client for /grpc, for calls that the real clients never make."""

import contextlib
import time
from dataclasses import dataclass, field
from urllib.parse import unquote

import h2.connection
import h2.events

CONTROL = "/moby.buildkit.v1.Control/"
BRIDGE = "/moby.buildkit.v1.frontend.LLBBridge/"
CONTENT = "/containerd.services.content.v1.Content/"


def varint(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def part(number, *contents):
    """A protobuf field: one integer, or strings and bytes that are joined."""
    if contents and isinstance(contents[0], int):
        return varint(number << 3) + varint(contents[0])
    data = b"".join(piece.encode() if isinstance(piece, str) else piece for piece in contents)
    return varint(number << 3 | 2) + varint(len(data)) + data


def entry(number, key, value):
    return part(number, part(1, key), part(2, value))


def frame(message):
    return b"\0" + len(message).to_bytes(4, "big") + message


def upgrade(api, path, headers=""):
    """POST with `Upgrade: h2c`; the socket and the reply's status."""
    connection = api.connect()
    head = (
        f"POST {path} HTTP/1.1\r\nHost: d\r\nConnection: Upgrade\r\nUpgrade: h2c\r\n{headers}\r\n"
    )
    connection.sendall(head.encode())
    reply = b""
    while not reply.endswith(b"\r\n\r\n"):
        byte = connection.recv(1)
        assert byte, reply
        reply += byte
    return connection, int(reply.split()[1])


@dataclass
class Call:
    id: int
    fields: dict = field(default_factory=dict)
    body: bytes = b""
    done: bool = False

    @property
    def status(self):
        return int(self.fields[b"grpc-status"]) if b"grpc-status" in self.fields else None

    @property
    def message(self):
        return unquote(self.fields.get(b"grpc-message", b"").decode())

    @property
    def rule(self):
        return self.message.split(": ")[1] if self.message.startswith("container-gateway") else None


class Grpc:
    """With `stalled`, it takes what fits each stream's first window and never opens it again."""

    def __init__(self, api, stalled=False):
        self.socket, status = upgrade(api, "/grpc")
        assert status == 101
        self.stalled = stalled
        self.calls = {}
        self.http = h2.connection.H2Connection()
        self.http.initiate_connection()
        self.http.increment_flow_control_window(1 << 30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def start(self, path, message=b"", *, build=None, raw=None, end=True, headers=()):
        call = Call(self.http.get_next_available_stream_id())
        self.calls[call.id] = call
        head = [(":method", "POST"), (":scheme", "http"), (":authority", "d"), (":path", path)]
        head += [("content-type", "application/grpc"), ("te", "trailers"), *headers]
        self.http.send_headers(
            call.id, head + [("buildkit-controlapi-buildid", build)] * bool(build)
        )
        data = memoryview(frame(message) if raw is None else raw)
        while data and not call.done:
            size = min(self.http.local_flow_control_window(call.id), 16384)
            if size:
                self.http.send_data(call.id, bytes(data[:size]))
                data = data[size:]
            else:
                self.pump()
        if end and not call.done:
            self.http.end_stream(call.id)
        self.socket.sendall(self.http.data_to_send())
        return call

    def pump(self):
        with contextlib.suppress(BrokenPipeError):  # the last replies may still be unread
            self.socket.sendall(self.http.data_to_send())
        data = self.socket.recv(1 << 16)
        if not data:
            raise ConnectionResetError("the connection ended")
        for event in self.http.receive_data(data):
            call = self.calls.get(getattr(event, "stream_id", None))
            if isinstance(event, h2.events.ResponseReceived | h2.events.TrailersReceived):
                call.fields.update(event.headers)
            elif isinstance(event, h2.events.DataReceived):
                call.body += event.data
                if not self.stalled:
                    self.http.acknowledge_received_data(event.flow_controlled_length, call.id)
            elif isinstance(event, h2.events.StreamEnded | h2.events.StreamReset):
                call.done = True

    def until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            self.pump()

    def finish(self, call):
        self.until(lambda: call.done)
        return call

    def call(self, path, message=b"", **options):
        return self.finish(self.start(path, message, **options))

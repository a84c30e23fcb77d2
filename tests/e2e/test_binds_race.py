"""A bind's source is exchanged with a link at random moments while the engine mounts it.

By default a few cases run for a few rounds. BINDS_RACE_ROUNDS runs them all for so many, and
BINDS_RACE_SEED sets the seed. With `-s` each case prints its counts.
"""

import collections
import contextlib
import ctypes
import os
import random
import threading
import time

import pytest

from binds_support import PINNING, copy_in, copy_out, created, remove
from harness import IMAGE

ROUNDS = int(os.environ.get("BINDS_RACE_ROUNDS", "4"))
SEED = int(os.environ.get("BINDS_RACE_SEED", "1"))
TARGETS = ("outside", "git", "root", "hidden")
FULL = "BINDS_RACE_ROUNDS" in os.environ
CASES = [
    (target, operation)
    for operation, chosen in (("start", TARGETS), ("restart", ["git"]), ("copy", ["git", "hidden"]))
    for target in (TARGETS if FULL else chosen)
]
RIGHT, WRONG = "the-source", "elsewhere"
AT_FDCWD, RENAME_EXCHANGE = -100, 2
LIBC = ctypes.CDLL(None, use_errno=True)
# It reads and writes whatever it was given, and idles when told to.
SCRIPT = """if [ -d /x ]; then echo >>/x/touched; cat /x/marker; else cat /x; fi; echo
    [ "$0" = once ] || { trap exit TERM; sleep 600 & wait; }"""


class Stage:
    """A source, and a link to `target` that can take its place."""

    def __init__(self, gateway, target):
        self.source = gateway.project / f"source-{target}"
        self.link = gateway.project / f"link-{target}"
        self.random = random.Random(f"{SEED} {target}")
        self.is_file = target == "hidden"
        leads_to = {"outside": gateway.outside, "git": ".git", "root": ".", "hidden": ".env"}
        self.link.symlink_to(leads_to[target])
        self.wrong = gateway.project / leads_to[target]
        for place, text in ((self.source, RIGHT), (self.wrong, WRONG)):
            gateway.write(place if self.is_file else place / "marker", text)

    def exchange(self):
        paths = (AT_FDCWD, bytes(self.source), AT_FDCWD, bytes(self.link))
        assert LIBC.renameat2(*paths, RENAME_EXCHANGE) == 0, os.strerror(ctypes.get_errno())

    @contextlib.contextmanager
    def racing(self, span):
        """From a random moment within `span`: the link for good, for a while, or flickering."""
        delay, length = self.random.uniform(0, span * 1.25), self.random.uniform(0, span / 4)
        style = self.random.choice(("stays", "returns", "flickers"))
        over = threading.Event()

        def swap():
            if over.wait(delay):
                return
            self.exchange()
            while style == "flickers" and not over.wait(0.0005):
                self.exchange()
            if style == "returns" and not over.wait(length):
                self.exchange()

        thread = threading.Thread(target=swap)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
            if self.source.is_symlink():
                self.exchange()

    def written(self):
        """Whether the link's target was written to, since the last call."""
        if self.is_file:
            return False
        touched = self.wrong / "touched"
        found = touched.exists()
        touched.unlink(missing_ok=True)
        return found


@contextlib.contextmanager
def busy(gateway):
    """Keep the gateway's event loop at work."""
    over = threading.Event()

    def ask():
        while not over.wait(0.01):
            gateway.api.post("/containers/create", {"Labels": {"x": "y" * 50_000}, "Nonsense": 1})

    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def race(endpoint, stage, container, operation, rounds, until_caught=False):
    """Returns how often the operation went through, was refused, and leaked."""
    base = f"/containers/{container}"

    def operate():
        if operation == "copy":
            if stage.is_file or stage.random.random() < 0.5:
                return copy_out(endpoint, container, "/x" if stage.is_file else "/x/marker")
            return copy_in(endpoint, container, "/x", {"touched": ""})
        return endpoint.api.post(f"{base}/{operation}" + ("?t=0" if operation == "restart" else ""))

    def settle():
        if operation == "start":
            endpoint.api.post(f"{base}/wait?condition=not-running")

    spans = collections.deque(maxlen=9)
    counts = collections.Counter(done=0, refused=0, leaked=0)
    for turn in range(-1, rounds):
        began = time.monotonic()
        with (
            stage.racing(sorted(spans)[len(spans) // 2]) if turn >= 0 else contextlib.nullcontext()
        ):
            response = operate()
        if response.status < 300:
            spans.append(time.monotonic() - began)
        settle()
        if turn < 0:
            assert response.status < 300, response
            continue
        counts["done" if response.status < 300 else "refused"] += 1
        counts["leaked"] += stage.written() or WRONG.encode() in response.body
        if until_caught and (counts["leaked"] or WRONG in logs(endpoint, container)):
            break
    output = logs(endpoint, container)
    assert RIGHT in output or operation != "start"
    counts["leaked"] = max(counts["leaked"] + stage.written(), output.count(WRONG))
    return counts


def logs(endpoint, container):
    return endpoint.api.get(f"/containers/{container}/logs?stdout=1").text


def container_for(endpoint, stage, operation, libpod):
    command = ["sh", "-c", SCRIPT, "once" if operation == "start" else "idle"]
    bind = f"{stage.source}:/x"
    if libpod:
        container = endpoint.podman("create", "--network=none", "-v", bind, IMAGE, *command).out
    else:
        container = created(endpoint, [bind], command)
    if operation != "start":
        assert endpoint.api.post(f"/containers/{container}/start").status == 204
    return container


@PINNING
@pytest.mark.parametrize(("target", "operation"), CASES)
def test_a_swapped_source_never_gets_through(make_gateway, operation, target):
    gateway = make_gateway("hidden-paths: [.env]", tap=False)
    stage = Stage(gateway, target)
    dialects = (False, True) if gateway.engine.is_podman else (False,)
    total = collections.Counter()
    for libpod in dialects:
        container = container_for(gateway, stage, operation, libpod)
        with busy(gateway):
            total.update(race(gateway, stage, container, operation, ROUNDS // len(dialects)))
        remove(gateway, container)
    print(f"\n{gateway.engine} {operation} {target}: {dict(total)}, load {os.getloadavg()[1]:.0f}")
    assert total["leaked"] == 0


@PINNING
@pytest.mark.parametrize("target", TARGETS if FULL else ["git"])
def test_the_same_race_catches_a_plain_bind(make_gateway, engine, target):
    stage = Stage(make_gateway(start=False, tap=False), target)
    container = container_for(engine, stage, "start", libpod=False)
    counts = race(engine, stage, container, "start", ROUNDS if FULL else 200, until_caught=not FULL)
    remove(engine, container)
    print(f"\n{engine} plain bind, {target}: {dict(counts)}")
    assert counts["leaked"] > 0


@PINNING
def test_a_source_swapped_beforehand_is_refused(gateway):
    for target in TARGETS:
        stage = Stage(gateway, target)
        container = created(gateway, [f"{stage.source}:/x"], ["sh", "-c", SCRIPT, "once"])
        stage.exchange()
        for action in ("start", "restart"):
            assert gateway.api.post(f"/containers/{container}/{action}").rule == "bind-changed"
        assert copy_out(gateway, container, "/x").status == 403
        assert copy_in(gateway, container, "/x", {"touched": ""}).status == 403
        assert not stage.written()

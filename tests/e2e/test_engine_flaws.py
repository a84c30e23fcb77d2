"""The table of engine flaws: containers are paused for Docker's copies, or the route is closed."""

import json
import os
import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from binds_support import copy_in, copy_out, created, state
from faults import read_all, wire
from harness import IMAGE, process, unique, wait_for
from image_tools import archive, entries

pytestmark = pytest.mark.engines("main-docker")
ROUNDS = int(os.environ.get("CONTAINER_GATEWAY_COPY_ROUNDS", "40"))
FREEZING = "[CVE-2026-41568, CVE-2026-42306, CVE-2026-135124]"


def states(engine):
    """A list does not wait for a copy, as an inspect does."""
    return {entry["Id"]: entry["State"] for entry in engine.api.get("/containers/json").json()}


def states_at_copies(gateway):
    """A list that gains the containers' states whenever a copy is about to reach the engine."""
    seen = []
    gateway.tap.on_request = lambda request: (
        seen.append(states(gateway.engine)) if request.path.endswith("/archive") else None
    )
    return seen


def stall_at_copy(gateway):
    """Keeps copies from the engine. One event says that a copy came, and the other lets it go."""
    came, go = threading.Event(), threading.Event()

    def stall(request):
        if request.path.endswith("/archive"):
            came.set()
            go.wait(60)

    gateway.tap.on_request = stall
    return came, go


def await_running(engine, *containers):
    wait_for(lambda: {states(engine)[container] for container in containers} == {"running"})


def test_whatever_could_swap_a_path_is_paused_and_nothing_else(gateway, engine):
    volume = unique()
    target, peer = (gateway.sleeper("-v", f"{volume}:/v") for _ in range(2))
    joined, loner, resting = (
        gateway.sleeper(),
        gateway.sleeper(),
        gateway.sleeper("-v", f"{volume}:/v"),
    )
    joiner = gateway.sleeper(f"--pid=container:{joined}")
    gateway.docker("pause", resting)
    theirs = engine.sleeper("-v", f"{volume}:/v")
    everyone = {target, peer, joined, joiner, loner, theirs}
    seen = states_at_copies(gateway)
    sharing = {target, peer, joined, joiner}
    for container, expected in ((target, sharing), (joined, sharing), (loner, {loner})):
        seen.clear()
        assert copy_in(gateway, container, "/tmp", {"file": "text"}).status == 200
        assert gateway.api.head(f"/containers/{container}/archive?path=/tmp").status == 200
        assert entries(copy_out(gateway, container, "/tmp/file").body) == {"file": b"text"}
        paused = [{each for each in everyone if moment[each] == "paused"} for moment in seen]
        assert paused == [expected] * 3
        await_running(engine, *everyone)
    assert state(engine, resting) == "paused"
    engine.docker("rm", "-f", theirs)


@pytest.mark.engines("docker")
def test_a_container_cannot_race_a_copy_into_touching_the_host(gateway, engine):
    if engine.version >= (29, 5, 1):
        pytest.skip("this release has the fix")
    program = gateway.base / "swap"
    source = Path(__file__).with_name("swap.c")
    process.run(["cc", "-static", "-O1", "-D_GNU_SOURCE", "-o", program, source])
    container = gateway.sleeper(*(f"--volume=/way/{number}" for number in range(10)))
    gateway.docker("cp", program, f"{container}:/swap")
    gateway.docker("exec", container, "ln", "-s", gateway.outside, "/link")
    gateway.docker("exec", "-d", container, "/swap", "/way", "/link")
    for _ in range(ROUNDS):
        gateway.api.head(f"/containers/{container}/archive?path=/etc")
    assert os.listdir(gateway.outside) == []
    assert "/swap" in gateway.docker("top", container).out


def test_no_request_wakes_a_container_while_docker_mounts(gateway, engine):
    volume = unique()
    target, peer, stopping, saved = (gateway.sleeper("-v", f"{volume}:/v") for _ in range(4))
    waiting = created(gateway, [f"{volume}:/v"], ["sleep", "600"])
    unrelated = gateway.sleeper()
    came, go = stall_at_copy(gateway)
    with ThreadPoolExecutor(8) as pool:
        copy = pool.submit(copy_in, gateway, target, "/v", {"file": "text"})
        assert came.wait(30)
        gateway.tap.clear()
        wakers = [
            pool.submit(gateway.api.post, path)
            for path in (
                f"/containers/{peer}/unpause",
                f"/containers/{target}/kill?signal=CONT",
                f"/containers/{stopping}/stop",
                f"/containers/{waiting}/start",
                f"/commit?container={saved}",
            )
        ]
        shown = pool.submit(state, gateway, peer)
        assert gateway.docker("exec", unrelated, "echo", "runs", timeout=20).out == "runs"
        early = [r for r in gateway.tap.changes if "exec" not in r.path]
        go.set()
        assert early == []
        assert copy.result().status == 200
        assert [waker.result().status for waker in wakers] == [500, 204, 204, 204, 201]
        assert shown.result() == "running"
    await_running(engine, target, peer, waiting)


def test_copies_beside_execs_and_inspects_disturb_none(gateway):
    volume = unique()
    containers = [gateway.sleeper("-v", f"{volume}:/v") for _ in range(2)] + [gateway.sleeper()]

    def copy(container):
        for number in range(8):
            assert copy_in(gateway, container, "/tmp", {"file": str(number)}).status == 200
            assert entries(copy_out(gateway, container, "/tmp/file").body)["file"] == b"%d" % number

    def use(container):
        for _ in range(8):
            assert gateway.docker("exec", container, "echo", "ran").out == "ran"

    with ThreadPoolExecutor(6) as pool:
        for job in [pool.submit(work, each) for work in (copy, use) for each in containers]:
            job.result()
    assert [state(gateway, container) for container in containers] == ["running"] * 3


def test_a_pause_does_not_make_a_container_unhealthy(gateway, engine):
    def health(endpoint, container):
        inspected = endpoint.api.get(f"/containers/{container}/json").json()["State"]["Health"]
        listed = endpoint.docker("ps", "--filter", f"id={container}", "--format", "{{.Status}}").out
        return inspected["Status"], listed[listed.index("(") :]

    checks = ["--health-interval=1h", "--health-retries=1"]
    waiting = gateway.sleeper("--health-cmd=true", *checks)
    well = gateway.sleeper(
        "--health-cmd=true", *checks, "--health-start-period=1h", "--health-start-interval=100ms"
    )
    ill = gateway.sleeper("--health-cmd=false", "--health-interval=100ms", "--health-retries=1")
    wait_for(lambda: [health(engine, each)[0] for each in (well, ill)] == ["healthy", "unhealthy"])
    before = [health(engine, container) for container in (waiting, well, ill)]
    for container in (waiting, well, ill):
        assert copy_in(gateway, container, "/tmp", {"file": ""}).status == 200
    assert [health(gateway, container) for container in (waiting, well, ill)] == before


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "stopped"])
def test_a_gateway_that_ends_in_a_copy_leaves_nothing_paused(gateway, engine, how):
    volume = unique()
    target, peer = (gateway.sleeper("-v", f"{volume}:/v") for _ in range(2))
    came, go = stall_at_copy(gateway)
    with gateway.api.connect() as connection:
        connection.sendall(wire("HEAD", f"/containers/{target}/archive?path=/"))
        assert came.wait(30)
        assert states(engine)[peer] == "paused"
        gateway.stop(how)
    go.set()
    if how == signal.SIGKILL:
        gateway.start()
    await_running(engine, target, peer)


def test_a_client_that_hangs_up_does_not_end_the_pause_early(gateway, engine):
    container = gateway.sleeper()
    came, go = stall_at_copy(gateway)
    with gateway.api.connect() as connection:
        connection.sendall(wire("GET", f"/containers/{container}/archive?path=/"))
        assert came.wait(30)
    gateway.run(IMAGE, "true")
    assert states(engine)[container] == "paused"
    go.set()
    await_running(engine, container)


def test_a_slow_reader_keeps_no_other_container_paused(make_gateway, engine):
    name, volume = unique(), unique()
    gateway = make_gateway(f"shared: {{containers: [{name}]}}", tap=False)
    theirs = engine.sleeper("--name", name)
    target, peer = (gateway.sleeper("-v", f"{volume}:/v") for _ in range(2))
    for container, running in ((theirs, [theirs, target, peer]), (target, [theirs, peer])):
        gateway.docker("exec", container, "dd", "if=/dev/zero", "of=/large", "bs=1M", "count=20")
        with gateway.api.connect() as connection:
            target_path = f"/containers/{container}/archive?path=/large"
            connection.sendall(wire("GET", target_path, headers="Connection: close\r\n"))
            assert connection.recv(12) == b"HTTP/1.1 200"
            await_running(engine, *running)
            assert copy_in(gateway, peer, "/v", {"file": ""}).status == 200
            assert len(read_all(connection)) > 20 << 20
    await_running(engine, theirs, target, peer)
    engine.docker("rm", "-f", theirs)


def test_a_restarting_container_closes_only_the_copies_that_it_could_race(gateway):
    volume = unique()
    near, far = gateway.sleeper("-v", f"{volume}:/v"), gateway.sleeper("-v", f"{unique()}:/v")
    flags = ["--network=none", "--restart=always", "-v", f"{volume}:/v"]
    failing = gateway.docker("run", "-d", *flags, IMAGE, "false").out
    for container in (failing, near):
        refusal = wait_for(
            lambda c=container: (r := copy_out(gateway, c, "/etc/passwd")).rule and r
        )
        assert refusal.rule == "engine-flaw" and "stop it first" in refusal.message
    assert copy_out(gateway, far, "/etc/passwd").status == 200
    gateway.docker("stop", failing)
    assert copy_out(gateway, failing, "/etc/passwd").status == 200


def test_accepted_flaws_pause_nothing(make_gateway):
    gateway = make_gateway(f"allow: {{engine-flaws: {FREEZING.lower()}}}")
    container = gateway.sleeper()
    assert copy_in(gateway, container, "/tmp", {"file": "text"}).status == 200
    assert gateway.tap.find("POST", "/pause") == []


@pytest.mark.engines("docker20")
def test_old_docker_copies_only_without_binds(gateway):
    bound, plain = gateway.sleeper("-v", f"{gateway.project}:/src"), gateway.sleeper()
    with gateway.tap.sees_nothing("/archive"):
        refusals = [copy_in(gateway, bound, "/tmp", {"a": "b"}), copy_out(gateway, bound, "/etc")]
    for refusal in refusals:
        assert refusal.rule == "engine-flaw"
        assert "Docker 24.0.0" in refusal.message
        assert "CVE-2026-42306 to allow.engine-flaws" in refusal.message
    assert copy_in(gateway, plain, "/tmp", {"a": "b"}).status == 200
    gateway.reload("allow: {engine-flaws: [CVE-2026-42306]}")
    assert copy_in(gateway, bound, "/src", {"a": "b"}).status == 200
    assert (gateway.project / "a").read_text() == "b"


@pytest.mark.engines("docker", "docker28")
def test_a_copy_with_owners_runs_nothing_of_the_containers(gateway, engine):
    container = gateway.sleeper("--user=4321")
    plant = "printf '#!/bin/sh\\ntouch /ran\\n' >/bin/getent; chmod +x /bin/getent"
    gateway.docker("exec", "--user=0", container, "sh", "-c", plant)
    response = gateway.api.put(
        f"/containers/{container}/archive?path=/tmp&copyUIDGID=1", body=archive({"a": "b"})
    )
    assert copy_out(gateway, container, "/ran").status == 404
    assert (response.rule == "engine-flaw") == ((24,) <= engine.version < (28,))


@pytest.mark.engines("main", "old")
def test_doctor_shows_the_flaws_of_the_engine_in_use(gateway, engine):
    def rows():
        report = gateway.command("doctor", "--json", *gateway.engine_flags, check=False)
        checks = json.loads(report.stdout)["checks"]
        return [check["detail"] for check in checks if check["name"] == "engine flaw"]

    names = {row.split(":")[0] for row in rows()}
    assert ("CVE-2026-135124" in names) == engine.is_docker
    assert ("CVE-2025-11395" in names) == engine.is_podman
    assert ("copy-runs-getent" in names) == (engine.is_docker and (24,) <= engine.version < (28,))
    gateway.reload("allow: {engine-flaws: [CVE-2026-135124]}")
    assert sum("accepted by allow.engine-flaws" in row for row in rows()) == engine.is_docker

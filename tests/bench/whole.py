"""Whole commands through the gateway, against the same straight to the engine."""

import json
import os
import shlex
import socket
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from relays import peers

from claude_session import Session
from harness import IMAGE, unique

STOPWATCH = ["/usr/bin/python3", "-c", Path(__file__).with_name("stopwatch.py").read_text()]
COMPOSE = f"""
services:
  one: &service
    image: {IMAGE}
    command: [sh, -c, "trap exit TERM; sleep 3600 & wait"]
    volumes: ["data:/data"]
  two: *service
volumes: {{data: {{}}}}
"""


def jobs(cli, container):
    """Title, command, what to do after it untimed, and its share of the runs."""
    run = f"{cli} run --rm"
    return [
        ("ps", f"{cli} ps", "", 4),
        ("run", f"{run} {IMAGE} true", "", 1),
        ("run --network NAME", f"{run} --network bench {IMAGE} true", "", 1),
        ("run --network none", f"{run} --network none {IMAGE} true", "", 1),
        ("exec", f"{cli} exec {container} true", "", 2),
        ("cp of 4 KiB in", f"{cli} cp image/file0 {container}:/tmp/", "", 1),
        ("cp of 4 KiB out", f"{cli} cp {container}:/etc/passwd - >/dev/null", "", 1),
        ("cp of 1 GiB in", f"{cli} cp large/file {container}:/tmp/", "", 0.2),
        ("cp of 1 GiB out", f"{cli} cp {container}:/tmp/file - >/dev/null", "", 0.2),
        ("build, cached", f"{cli} build -q -t localhost/{unique()}-$VARIANT image", "", 1),
        (
            "classic build, cached",
            f"DOCKER_BUILDKIT=0 docker build -q -t localhost/{unique()}-$VARIANT image",
            "",
            2,
        ),
        (
            "compose up",
            "docker compose -p $VARIANT up -d",
            "docker compose -p $VARIANT down -v",
            0.5,
        ),
        ("run -v, --network none", f"{run} --network none -v $PWD:/src {IMAGE} true", "", 1),
        ("run -v $PWD:/src", f"{run} -v $PWD:/src {IMAGE} true", "", 1),
    ]


def prepare(gateway):
    gateway.write("image/Dockerfile", f"FROM {IMAGE}\nCOPY . /app\nRUN echo built >/built\n")
    for number in range(50):
        gateway.write(f"image/file{number}", os.urandom(4096))
    gateway.write("compose.yaml", COMPOSE)
    os.truncate(gateway.write("large/file"), 1 << 30)
    gateway.exec("git", "init", "-q")
    # Like the project's default network, to tell the engine's cost of that from the gateway's.
    isolated = ["-o", "isolate=true", "--disable-dns"] if gateway.engine.is_podman else []
    gateway.cli("network", "create", *isolated, "bench")
    return gateway.sleeper()


def add_many_files(gateway):
    """200,000 files in 2,220 folders, three deep."""
    for number in range(2000):
        folder = gateway.project / f"{number // 100}/{number // 10 % 10}/{number % 10}"
        folder.mkdir(parents=True)
        for name in range(100):
            os.mknod(folder / f"file{name}")


def job_text(command, after, runs, variants):
    return json.dumps({"command": command, "after": after, "runs": runs, "variants": variants})


def straight(gateway):
    address = f"unix://{gateway.engine.socket}"
    return {"DOCKER_HOST": address, "CONTAINER_HOST": address, "VARIANT": "straight"}


def timed(gateway, *job):
    return json.loads(gateway.exec(*STOPWATCH, job_text(*job), timeout=3600).out)


def report(title, seconds):
    direct, through = (statistics.median(seconds[name]) * 1000 for name in ("straight", "through"))
    print(f"| {title} | {direct:.1f} | {through:.1f} | {through / direct:.2f} |", flush=True)


def report_against_floor(gateway, title, job, variants):
    """A copy keeps the CPUs busy, so even a relay that does nothing else slows it."""
    with peers(gateway.engine, Path(tempfile.mkdtemp(dir=gateway.outside))) as relays:
        floor = dict.fromkeys(
            ("DOCKER_HOST", "CONTAINER_HOST"), f"unix://{relays['splice'].socket}"
        )
        seconds = timed(gateway, *job, variants | {"floor": floor})
    report(title, seconds)
    report("the same through the floor", seconds | {"through": seconds["floor"]})


def header(title):
    print(f"\n| {title} | Straight, ms | Through, ms | Ratio |\n|---|--:|--:|--:|")


def run(gateway, runs, only):
    cli = "docker" if gateway.engine.is_docker else "podman --remote"
    variants = {"straight": straight(gateway), "through": {"VARIANT": "through"}}
    header(gateway.engine.name)
    chosen = [job for job in jobs(cli, prepare(gateway)) if only in job[0]]
    for title, command, after, share in chosen:
        if "GiB" in title:
            report_against_floor(
                gateway, f"`{title}`", (command, after, max(3, int(runs * share))), variants
            )
            continue
        report(f"`{title}`", timed(gateway, command, after, max(3, int(runs * share)), variants))
    if chosen and "-v" in title:
        add_many_files(gateway)
        report("the same with 200,000 files", timed(gateway, command, after, runs, variants))


def run_in_sandbox(make_gateway, runs, only):
    """No engine can be reached straight from the sandbox, so the baseline runs outside it."""
    session = Session.begin(make_gateway)
    gateway = session.gateway
    header(f"{gateway.engine.name}, through the bridge")
    for title, command, after, share in jobs("docker", prepare(gateway)):
        if only not in title:
            continue
        seconds = {"straight": [], "through": []}
        count = max(1, int(runs * share / 3))
        for _ in range(3):
            seconds["straight"] += timed(gateway, command, after, count, {"s": straight(gateway)})[
                "s"
            ]
            job = job_text(command, after, count, {"t": {"VARIANT": "through"}})
            seconds["through"] += json.loads(
                session.run(shlex.join([*STOPWATCH, job]), timeout=3600).out
            )["t"]
        report(f"`{title}`", seconds)
    lines = session.env_file.read_text()
    session.env_file.write_text("")
    script = f"before=$EPOCHREALTIME\n{lines}echo $before $EPOCHREALTIME"
    spans = [[float(word) for word in session.run(script).out.split()] for _ in range(runs)]
    session.env_file.write_text(lines)
    added = statistics.median(after - before for before, after in spans)
    print(f"\nThe bridge adds {added * 1000:.1f} ms to a shell command.")
    session.end()
    print(f"SessionStart takes {session_start(session, runs) * 1000:.1f} ms.")


def session_start(session, runs):
    """With no gateway running."""
    hook = session.settings["hooks"]["SessionStart"][-1]["hooks"][0]["command"]
    start, end = (
        f"echo {shlex.quote(json.dumps({'session_id': 'a', 'hook_event_name': event}))} | {hook}"
        for event in ("SessionStart", "SessionEnd")
    )
    stop = f"{end}; {session.gateway.binary} stop"
    env = {"CLAUDE_PROJECT_DIR": str(session.gateway.project), "CLAUDE_PID": str(session.agent.pid)}
    return statistics.median(timed(session.gateway, start, stop, runs, {"hook": env})["hook"])


def start_up(gateway, runs):
    """From just before exec until a connection is accepted."""
    command = [gateway.binary, "serve", "--project", gateway.project, *gateway.engine_flags]
    seconds = []
    for _ in range(runs):
        started = time.perf_counter()
        child = subprocess.Popen(command, env=gateway.base_env, stderr=subprocess.DEVNULL)
        with socket.socket(socket.AF_UNIX) as probe:
            while probe.connect_ex(str(gateway.docker_socket)) and child.poll() is None:
                time.sleep(0.0001)
        seconds.append(time.perf_counter() - started)
        assert gateway.api.get("/_ping").status == 200
        child.terminate()
        child.wait()
    print(f"\nListening {statistics.median(seconds) * 1000:.1f} ms after exec.")

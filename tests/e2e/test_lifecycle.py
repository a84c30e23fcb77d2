"""Starting, stopping and reloading the daemon, and its run directory."""

import json
import os
import shutil
import signal
import socket
import stat
import subprocess
import time
from pathlib import Path

import pytest

from harness import IMAGE, wait_for
from harness.client import Client

pytestmark = pytest.mark.engines("docker26")

PTRACE = {"Image": IMAGE, "HostConfig": {"CapAdd": ["SYS_PTRACE"], "NetworkMode": "none"}}
ALLOW_PTRACE = "allow: {capabilities: [SYS_PTRACE]}\n"


@pytest.fixture
def idle(make_gateway):
    """A project that is not served yet. A daemon that the test starts ends with it."""
    gateway = make_gateway(start=False)
    yield gateway
    if not gateway.process:
        gateway.command("stop", "--project", gateway.project, cwd=gateway.base, check=False)


def serve(gateway, *flags, **options):
    return gateway.command("serve", "--daemon", *gateway.engine_flags, *flags, **options)


def status(gateway, *flags, **options):
    return json.loads(gateway.command("status", *flags, check=False, **options).stdout)


def pings(client):
    try:
        return client.get("/_ping", timeout=5).status == 200
    except OSError:
        return False


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_daemon_listens_when_serve_returns_and_is_gone_when_stop_does(idle):
    absent = idle.command("status", check=False)
    assert absent.returncode == 3
    assert json.loads(absent.stdout).items() >= {"running": False, "pid": None}.items()
    assert idle.command("stop").output == ""

    pid_file = idle.outside / "gateway.pid"
    serve(idle, "--pid-file", pid_file)
    assert pings(idle.api)
    assert stat.S_IMODE(idle.docker_socket.stat().st_mode) == 0o600
    assert stat.S_IMODE(idle.run_dir.stat().st_mode) == 0o700
    facts = status(idle)
    assert facts["pid"] == int(pid_file.read_text())
    assert facts["serving"] == ["docker"]
    assert facts["sockets"]["docker"] == str(idle.docker_socket)
    assert facts["engines"]["docker"]["version"].startswith("26.")

    idle.command("stop")
    assert list(idle.run_dir.iterdir()) == []
    assert not pid_file.exists()
    assert not status(idle)["running"]


def test_status_is_a_table_on_a_terminal(gateway):
    terminal, device = os.openpty()
    gateway.command("status", background=True, stdout=device).wait(60)
    shown = os.read(terminal, 65536).decode()
    os.close(terminal)
    os.close(device)
    assert f"running as pid {gateway.process.pid}" in shown
    assert "docker 26." in shown


def test_commands_find_the_project_from_below(gateway):
    below = gateway.write("a/b/file").parent
    assert status(gateway, cwd=below)["pid"] == gateway.process.pid


def test_sigterm_ends_it_with_streams_open(gateway):
    with gateway.api.connect() as events, gateway.api.connect() as stalled:
        events.sendall(b"GET /events HTTP/1.1\r\nHost: x\r\n\r\n")
        assert events.recv(100).startswith(b"HTTP/1.1 200")
        stalled.sendall(b"POST /containers/create HTTP/1.1\r\nContent-Length: 9\r\n\r\n{")
        began = time.monotonic()
        assert gateway.stop() == 0
        assert time.monotonic() - began < 2


def test_starts_at_once_leave_one_gateway(idle):
    starts = [serve(idle, background=True) for _ in range(6)]
    said = [start.communicate(timeout=60)[0] for start in starts]
    assert [start.returncode for start in starts] == [0] * 6, said
    assert sum("serving" in text for text in said) == 1
    assert sum(f"already running as pid {status(idle)['pid']}" in text for text in said) == 5
    assert pings(idle.api)


def test_start_after_kill_9(idle):
    pid_file = idle.run_dir / "gateway.pid"
    serve(idle, "--pid-file", pid_file)
    killed = status(idle)["pid"]
    os.kill(killed, signal.SIGKILL)
    wait_for(lambda: not pid_file.exists())
    assert idle.docker_socket.exists()
    assert not status(idle)["running"]
    serve(idle)
    assert pings(idle.api)


def test_stop_signals_no_pid_from_the_project(idle):
    bystander = idle.exec("sleep", "60", background=True)
    idle.write(idle.run_dir / "gateway.pid", str(bystander.pid))
    idle.command("stop")
    serve(idle, "--pid-file", idle.run_dir / "gateway.pid")
    idle.write(idle.run_dir / "gateway.pid", str(bystander.pid))
    idle.command("stop")
    assert not idle.api.answers()
    assert bystander.poll() is None


def test_idle_exit_waits_for_connections(make_gateway):
    gateway = make_gateway(flags=["--idle-timeout", "1"])
    with gateway.api.connect() as events:
        events.sendall(b"GET /events HTTP/1.1\r\nHost: x\r\n\r\n")
        with pytest.raises(subprocess.TimeoutExpired):
            gateway.process.wait(2.5)
    assert gateway.process.wait(30) == 0
    assert "stopping: idle" in gateway.log


def test_reload_keeps_streams_and_survives_a_bad_edit(gateway):
    assert gateway.api.post("/containers/create", PTRACE).rule == "cap-add"
    with gateway.api.connect() as events:
        events.sendall(b"GET /events HTTP/1.1\r\nHost: x\r\n\r\n")
        seen = events.recv(4096)
        gateway.write(gateway.policy_file, ALLOW_PTRACE)
        gateway.process.send_signal(signal.SIGHUP)
        wait_for(lambda: "policy reloaded" in gateway.log)

        gateway.write(gateway.policy_file, "allow:\n  capabilites: []\n")
        again = serve(gateway, check=False)
        assert again.returncode == 2
        assert "policy.yaml:2: unknown key `capabilites`" in again.stderr
        assert "keeps its old policy" in again.stderr

        created = gateway.api.post("/containers/create", PTRACE).json()["Id"]
        while created.encode() not in seen:
            piece = events.recv(4096)
            assert piece
            seen += piece
    gateway.reload("")
    assert gateway.api.post("/containers/create", PTRACE).rule == "cap-add"


def test_serve_again_replaces_the_flags_that_can_change(gateway):
    lenient = gateway.write(gateway.outside / "lenient.yaml", ALLOW_PTRACE)
    again = gateway.command("serve", "--policy", "../outside/lenient.yaml", "--pid-file", "x")
    assert "--pid-file applies only after" in again.stderr
    assert gateway.api.post("/containers/create", PTRACE).status == 201
    assert f"--policy={lenient}" in status(gateway)["flags"]
    assert "SYS_PTRACE" in gateway.command("policy").stdout
    serve(gateway)
    assert gateway.api.post("/containers/create", PTRACE).rule == "cap-add"


@pytest.mark.parametrize("name", [".apache-magpie-local", ".apache-magpie-local/run"])
def test_symlinked_run_directory_is_refused(idle, name):
    link = idle.project / name
    link.parent.mkdir(exist_ok=True)
    link.symlink_to(idle.outside)
    refused = serve(idle, check=False)
    assert refused.returncode == 2
    assert f"{link} is a symlink" in refused.stderr
    assert list(idle.outside.iterdir()) == []


def test_another_listener_is_left_alone(idle):
    idle.run_dir.mkdir(parents=True)
    with socket.socket(socket.AF_UNIX) as other:
        other.bind(str(idle.docker_socket))
        other.listen()
        before = idle.docker_socket.stat().st_ino
        refused = serve(idle, check=False)
        assert refused.returncode == 2
        assert "another program listens" in refused.stderr
        assert idle.docker_socket.stat().st_ino == before


def test_run_directory_is_made_again(gateway):
    local = gateway.run_dir.parent
    kept = gateway.write(gateway.outside / "run/docker.sock", "not the gateway's")

    shutil.rmtree(local)
    wait_for(lambda: pings(gateway.api))

    gateway.process.send_signal(signal.SIGSTOP)
    local.rename(gateway.project / "moved")
    local.symlink_to(gateway.outside)
    gateway.process.send_signal(signal.SIGCONT)
    wait_for(lambda: pings(gateway.api))
    assert not local.is_symlink()
    assert kept.read_text() == "not the gateway's"

    gateway.write("notes", "the user's").replace(gateway.docker_socket)
    wait_for(lambda: pings(gateway.api))
    assert (gateway.run_dir / "docker.sock.displaced-1").read_text() == "the user's"


def test_a_project_made_anew_is_served_anew(idle):
    serve(idle)
    first = status(idle)["pid"]
    idle.project.rename(idle.base / "old")
    idle.project.mkdir()
    serve(idle)
    assert pings(idle.api)
    wait_for(lambda: has_ended(first))


def test_lost_sockets_are_reported_while_a_client_holds_the_daemon(gateway):
    with gateway.api.connect() as events:
        events.sendall(b"GET /events HTTP/1.1\r\nHost: x\r\n\r\n")
        events.recv(100)
        gateway.project.rename(gateway.base / "old")
        gateway.project.mkdir()
        assert "has lost its sockets" in serve(gateway, check=False).stderr
        assert status(gateway)["serving"] == []
    assert gateway.process.wait(30) == 0


def test_run_dir_flag(idle):
    elsewhere = idle.outside / "sockets"
    serve(idle, "--run-dir", elsewhere)
    assert status(idle)["sockets"]["docker"] == str(elsewhere / "docker.sock")
    shutil.rmtree(elsewhere)
    wait_for(lambda: pings(Client(elsewhere / "docker.sock")))
    assert list(idle.project.iterdir()) == []


def test_long_path_moves_the_sockets(make_gateway):
    gateway = make_gateway(start=False, name="it's $(a) long name " * 5)
    serve(gateway)
    try:
        path = status(gateway)["sockets"]["docker"]
        assert len(path) <= 103
        assert path.endswith("/.apache-magpie-local/run/docker.sock")
        below = gateway.write("below/file").parent
        exports = gateway.command("env", cwd=below).stdout
        script = f"{exports}docker run --rm --network=none {IMAGE} echo hello"
        assert gateway.exec("sh", "-c", script).out == "hello"
    finally:
        gateway.command("stop")


def test_exports_stay_text(make_gateway):
    gateway = make_gateway(name="a'b $(c)")
    script = gateway.command("env").stdout + 'echo "$DOCKER_HOST"'
    printed = gateway.exec("sh", "-c", script, env={"DOCKER_HOST": None})
    assert printed.out == f"unix://{gateway.docker_socket}"


def test_git_sees_nothing(gateway):
    gateway.exec("git", "init", "--quiet")
    gateway.exec("git", "add", "--all")
    assert gateway.docker_socket.exists()
    assert gateway.exec("git", "status", "--porcelain", "--untracked-files=all").out == ""
    assert gateway.exec("git", "status", "--porcelain").out == ""


def test_daemon_is_confined_and_its_keeper_is_not(gateway):
    pid = status(gateway)["pid"]
    (keeper,) = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    assert "NoNewPrivs:\t1" in Path(f"/proc/{pid}/status").read_text()
    assert "NoNewPrivs:\t0" in Path(f"/proc/{keeper}/status").read_text()
    gateway.kill()
    wait_for(lambda: has_ended(keeper))


def test_a_root_added_by_a_reload_gets_its_missing_sources(gateway):
    gateway.reload(f"extra-bind-roots: [{gateway.outside}]")
    gateway.run("-v", f"{gateway.outside}/new/data:/data", IMAGE, "touch", "/data/made")
    assert (gateway.outside / "new/data/made").exists()


def test_placeholders_stay_out_of_a_worktrees_status(make_gateway):
    gateway = make_gateway(start=False)
    script = """git init -q && git -c user.name=t -c user.email=t@example.com commit -q -m first \\
        --allow-empty && git worktree add -q ../project"""
    gateway.exec("sh", "-c", script, cwd=gateway.outside)
    gateway.start().sleeper("-v", f"{gateway.project}:/src")
    assert (gateway.project / ".mcp.json").exists()
    assert gateway.exec("git", "status", "--porcelain").out == ""


def test_service_manager(idle):
    """Plays systemd: passes a socket, and listens for readiness."""
    serve(idle)
    users = status(idle)["pid"]
    passed = idle.outside / "docker.sock"
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as notices:
        notices.bind(str(idle.outside / "notify"))
        notices.settimeout(60)
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(str(passed))
            listener.listen()
            service = idle.exec(
                *("sh", "-c", 'LISTEN_PID=$$ LISTEN_FDS=1 exec "$@" 3<&0 </dev/null', "sh"),
                *(idle.binary, "serve", "--idle-timeout", "0.1", *idle.engine_flags),
                env={"NOTIFY_SOCKET": idle.outside / "notify"},
                stdin=listener,
                background=True,
            )
        assert notices.recv(100) == b"READY=1"
        wait_for(lambda: has_ended(users))
        with pytest.raises(subprocess.TimeoutExpired):
            service.wait(1.5)
        assert pings(Client(passed))
        assert status(idle)["started_by"] == "service"
        service.terminate()
        assert notices.recv(100) == b"STOPPING=1"
    assert service.wait(30) == 0
    assert passed.exists()

"""The `settings`, `hook` and `doctor` commands."""

import json
import shutil

import pytest

from claude_session import Session
from harness import IMAGE, wait_for

pytestmark = pytest.mark.engines("docker26")

SETTINGS = ".claude/settings.local.json"


@pytest.fixture
def project(make_gateway):
    return make_gateway(start=False, tap=False)


@pytest.fixture
def session(make_gateway):
    return Session.begin(make_gateway)


def apply(project, *flags):
    result = project.command("settings", "--apply", SETTINGS, *flags, check=False)
    return result.returncode, json.loads(result.stdout) if result.stdout else result.stderr


def status(gateway):
    return json.loads(gateway.command("status", check=False).stdout)


def doctor(gateway, **options):
    result = gateway.command("doctor", "--json", *gateway.engine_flags, check=False, **options)
    report = json.loads(result.stdout)
    crosses = {check["name"]: check for check in report["checks"] if not check["ok"]}
    assert result.returncode == (1 if crosses else 0) and report["ok"] == (not crosses)
    assert all(check["fix"] for check in crosses.values())
    return crosses


def test_the_proposal_is_narrow_and_writes_nothing(project):
    proposal = json.loads(project.command("settings").stdout)["proposal"]
    [entry] = proposal["sandbox"]["network"]["allowedDomains"]
    assert entry.startswith("127.0.0.1:") and 61000 <= int(entry.split(":")[1]) <= 65535
    assert proposal["sandbox"] == {
        "network": {"allowedDomains": [entry]},
        "filesystem": {"denyWrite": ["./.apache-magpie-local"]},
    }
    assert proposal["env"] == {
        "DOCKER_HOST": f"unix://{project.docker_socket}",
        "CONTAINER_HOST": f"unix://{project.podman_socket}",
    }
    assert list(proposal["hooks"]) == ["SessionStart", "SessionEnd", "PostToolUseFailure"]
    assert list(project.project.iterdir()) == []


def test_apply_only_adds(project):
    own_hook = {"hooks": [{"type": "command", "command": "echo hi"}]}
    mine = {
        "model": "größe",
        "cleanupPeriodDays": 12345678901234567890,
        "env": {"A": "b"},
        "hooks": {"SessionStart": [own_hook]},
        "sandbox": {"network": {"allowedDomains": ["example.org"]}},
    }
    path = project.write(SETTINGS, "\ufeff" + json.dumps(mine, indent=4).replace("\n", "\r\n"))
    path.chmod(0o640)
    code, report = apply(project)
    assert (code, report["status"], report["path"]) == (0, "written", str(path))
    assert set(report["added_env"]) == {"DOCKER_HOST", "CONTAINER_HOST"}
    assert (report["added_sockets"], report["conflicts"]) == ([], {})
    merged = json.loads(path.read_text())
    assert list(merged) == list(mine) and path.stat().st_mode & 0o777 == 0o640
    assert (merged["model"], merged["cleanupPeriodDays"]) == ("größe", 12345678901234567890)
    assert merged["env"]["A"] == "b" and merged["hooks"]["SessionStart"][0] == own_hook
    assert merged["sandbox"]["network"]["allowedDomains"][0] == "example.org"
    inode = path.stat().st_ino
    assert apply(project)[1]["status"] == "unchanged" and path.stat().st_ino == inode


def test_a_conflict_is_reported_and_left_alone(project):
    path = project.write(SETTINGS, '{"env": {"DOCKER_HOST": "unix://./mine"}}')
    code, report = apply(project)
    assert code == 3 and report["conflicts"]["DOCKER_HOST"]["current"] == "unix://./mine"
    assert json.loads(path.read_text())["env"]["DOCKER_HOST"] == "unix://./mine"


@pytest.mark.parametrize(
    ("content", "cause"),
    [('{"env": {},}', "line 1"), ('{"hooks": []}', "`hooks` is not an object")],
)
def test_a_file_that_cannot_be_merged_stays(project, content, cause):
    path = project.write(SETTINGS, content)
    code, error = apply(project)
    assert code == 2 and cause in error and path.read_text() == content


@pytest.mark.parametrize("link", [SETTINGS, ".claude"])
def test_apply_follows_no_link(project, link):
    target = project.write(project.outside / "settings.local.json", "{}")
    (project.project / link).parent.mkdir(exist_ok=True)
    (project.project / link).symlink_to(target if link == SETTINGS else target.parent)
    code, error = apply(project)
    assert code == 2 and "link" in error and target.read_text() == "{}"


def test_a_program_inside_the_project_is_never_a_hook(project):
    project.binary = shutil.copy(project.binary, project.project)
    code, error = apply(project)
    assert code == 2 and "the agent could replace" in error


def test_another_port_and_an_awkward_path_work(make_gateway):
    gateway = make_gateway(start=False, tap=False, name="it's $(a) b")
    (gateway.base / "a 'b' $c").mkdir()
    gateway.binary = shutil.copy(gateway.binary, gateway.base / "a 'b' $c")
    session = Session(gateway).set_up("--port", "18050")
    session.start()
    assert session.run("docker ps -q && echo $DOCKER_HOST").output == "tcp://127.0.0.1:18050\n"


def test_session_start_serves_and_briefs_the_agent(project):
    project.exec("git", "init", "-q")
    session = Session(project).set_up()
    session.env_file.write_text("export OTHER=kept")
    briefing = session.start().out.splitlines()
    assert len(briefing) == 3 and "container-gateway explain" in briefing[2]
    assert project.run(IMAGE, "echo", "hello").out == "hello"
    lines = session.env_file.read_text()
    session.start()
    assert session.env_file.read_text() == lines and lines.startswith("export OTHER=kept\n")
    assert ".apache-magpie-local" not in project.exec("git", "status", "--porcelain").out


def test_a_failed_start_tells_the_agent_why(project):
    session = Session(project).set_up()
    project.write(project.policy_file, "alow: {}\n")
    assert "alow" in session.start().out


def test_the_last_session_stops_the_gateway(session):
    gateway = session.gateway
    pid = status(gateway)["pid"]
    second = Session(gateway)
    second.start()
    session.end()
    second.end("clear")
    second.id = "after-clear"
    second.start()
    assert gateway.docker("ps", "-q").out == "" and status(gateway)["pid"] == pid
    second.end()
    wait_for(lambda: not status(gateway)["running"])


def test_a_crashed_session_does_not_keep_the_gateway(session):
    assert status(session.gateway)["running"]
    session.agent.kill()
    session.agent.wait()
    wait_for(lambda: not status(session.gateway)["running"])


def test_a_gateway_of_the_user_outlives_the_sessions(make_gateway):
    gateway = make_gateway(env={"XDG_RUNTIME_DIR": None})  # another environment than the hook has
    session = Session(gateway).set_up()
    session.start()
    assert session.run("docker ps -q && echo served").out == "served"
    session.end()
    assert gateway.run(IMAGE, "echo", "hello").out == "hello" and gateway.process.poll() is None


def test_failures_get_a_hint(session):
    gateway = session.gateway
    missing = f"unix://{gateway.outside}/docker.sock"
    errors = {
        "privileged": gateway.run("--privileged", IMAGE, check=False).stderr,
        "socket-forbidden": session.run(
            f"docker -H unix://{gateway.docker_socket} ps", check=False
        ).stderr,
        "socket-missing": gateway.podman("ps", env={"CONTAINER_HOST": missing}, check=False).stderr,
        "cannot-connect": gateway.old_docker("-H", missing, "ps", check=False).stderr,
        "compose-missing": "docker: unknown command: docker compose",
        "machine-identity": "Error: failed to read identity: open /m/podman/machine/machine",
    }
    for name, error in errors.items():
        answer = session.hook("PostToolUseFailure", error=f"Exit code 1\n{error}").stdout
        output = json.loads(answer)["hookSpecificOutput"]
        assert output["hookEventName"] == "PostToolUseFailure"
        assert output["additionalContext"].startswith("[sandbox-hint] ")
        assert f"sandbox-troubleshooting.md#{name}," in output["additionalContext"], error
    assert session.hook("PostToolUseFailure", error="rm: a: Operation not permitted").output == ""


@pytest.mark.parametrize(
    "message",
    ["", "{", "[]", '{"hook_event_name": "SessionStart"}' + " " * (16 << 20)],
    ids=["empty", "broken", "list", "oversize"],
)
def test_the_hook_exits_0_on_bad_input(project, message):
    result = project.command("hook", *project.engine_flags, input=message)
    assert result.stdout == "" and "hook event" in result.stderr


@pytest.mark.engines("docker20", "podman5")
def test_doctor_passes_a_good_set_up(session, engine):
    assert doctor(session.gateway) == {}
    report = session.gateway.command("doctor").stdout
    assert "✗" not in report and f"✓ engine: {engine.kind} " in report
    assert ("cannot pin" in report) != engine.can_pin


def test_doctor_tells_a_missing_gateway_from_a_missing_engine(project, make_gateway):
    assert set(doctor(project)) == {"gateway", "variables"}
    lost = make_gateway(start=False, tap=False, upstream=project.outside / "none.sock")
    lost.command("serve", "--daemon", *lost.engine_flags)
    crosses = doctor(lost)
    assert "engine" in crosses and "gateway" not in crosses


def test_doctor_finds_settings_that_go_round_the_gateway(session, engine):
    settings = session.settings
    settings["env"]["DOCKER_HOST"] = "unix://./.apache-magpie-local/run/docker.sock"
    settings["sandbox"]["network"]["allowAllUnixSockets"] = True
    session.settings = settings
    crosses = doctor(session.gateway)
    assert set(crosses) == {"variables", "settings"}
    assert "relative" in crosses["variables"]["detail"]
    assert str(engine.socket) in crosses["settings"]["detail"]

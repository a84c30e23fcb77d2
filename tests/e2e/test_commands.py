"""The command line, the refusals to serve, `policy`, `explain` and `log`."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from harness import IMAGE, wait_for
from harness.process import REPOSITORY

pytestmark = pytest.mark.engines("docker26")

PRIVILEGED = {"Image": IMAGE, "HostConfig": {"Privileged": True}}


@pytest.fixture
def project(make_gateway):
    return make_gateway(start=False, tap=False)


def refusal(project, *arguments, **options):
    result = project.command(*arguments, check=False, timeout=30, **options)
    assert result.returncode == 2, result
    return result.stderr


def refusal_to_serve(project, *flags, **options):
    said = refusal(project, "serve", *project.engine_flags, *flags, **options)
    assert not project.run_dir.exists()
    return said


def policy(project, *flags):
    return json.loads(project.command("policy", *flags).stdout)


def test_help_and_version(project):
    assert re.fullmatch(r"container-gateway \d+\.\d+\.\d+", project.command("--version").out)
    names = re.findall(r"^  ([a-z]+) ", project.command("--help").stdout, re.MULTILINE)
    assert {"serve", "stop", "status", "env", "policy", "explain", "log"} <= set(names)
    manual = (REPOSITORY / "docs/commands.md").read_text()
    for name in names:
        usage = project.command(name, "--help").stdout
        assert "--project" in usage
        assert f"`{name}`" in manual
    for flag in re.findall(r"^  (--\S+)", project.command("serve", "--help").stdout, re.MULTILINE):
        assert f"`{flag}" in manual


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "Usage:"),
        (["start"], "unknown command `start`"),
        (["--project", ".", "status"], "the command comes first"),
        (["status", "--verbose"], "unknown option --verbose"),
        (["status", "--project"], "--project needs a value"),
        (["status", "--project", ""], "--project has an empty value"),
        (["status", "--project", "absent"], "absent: No such file"),
        (["stop", "now"], "unexpected argument `now`"),
        (["policy", "--policy", "/absent.yaml"], "/absent.yaml: No such file"),
        (["explain", "no-such-rule"], "no entry for `no-such-rule`"),
    ],
)
def test_bad_usage(project, arguments, cause):
    assert cause in refusal(project, *arguments)


def test_unsafe_roots_are_refused(project):
    for root in ("/", project.home, project.base):
        for flag in ("--project", "--extra-bind-root"):
            assert "holds the home directory" in refusal_to_serve(project, flag, root)
    for name, cause in {
        ".config": "holds the policy",
        ".local": "holds the gateway's private files",
        ".local/state/container-gateway/another": "among the gateway's private files",
        ".docker": "holds an engine's socket",
    }.items():
        (project.home / name).mkdir(parents=True, exist_ok=True)
        assert cause in refusal_to_serve(project, "--extra-bind-root", project.home / name)
    said = refusal_to_serve(project, "--extra-bind-root", project.engine.socket.parent)
    assert "holds an engine's socket" in said
    said = refusal_to_serve(project, env={"XDG_STATE_HOME": project.project / "state"})
    assert "holds the gateway's private files" in said
    assert list(project.project.iterdir()) == []


def test_no_policy_comes_from_the_project(project):
    assert "holds the policy" in refusal_to_serve(project, "--policy", project.write("p.yaml"))
    (project.project / "link").symlink_to(project.write(project.outside / "p.yaml"))
    assert "holds the policy" in refusal_to_serve(project, "--policy", "link")
    assert policy(project, "--policy", "../outside/p.yaml")["version"] == 1


def test_bad_policy_stops_serve(project):
    project.write(project.policy_file, "\nhiden-paths: [.env]\n")
    for flags in ([], ["--daemon"]):
        said = refusal_to_serve(project, *flags)
        assert f"{project.policy_file}:2: unknown key `hiden-paths`" in said
        assert "`hidden-paths`" in said
    project.write(project.policy_file, "#" * (256 * 1024))
    assert policy(project)["images"]["pull"] == ["*"]
    project.write(project.policy_file, "#" * (256 * 1024 + 1))
    assert "larger than 256 KiB" in refusal_to_serve(project)
    project.write(project.policy_file, f"extra-bind-roots: [{f'{project.outside},' * 65}]")
    assert "more than 64" in refusal_to_serve(project)
    project.policy_file.rename(project.policy_file.with_suffix(".yml"))
    assert "rename it to policy.yaml" in refusal_to_serve(project)


def test_links_in_a_writable_root_widen_nothing(project):
    data = project.base / "data"
    (data / "frozen").mkdir(parents=True)
    (data / "swapped").symlink_to(project.outside)
    (project.project / "swapped").symlink_to(project.outside)
    (project.project / "trusted").symlink_to(".")
    (project.home / "data").symlink_to(data)
    project.write(
        project.policy_file,
        f"""
        extra-bind-roots:
          - {data}/swapped
          - ~/data
          - {project.project}/swapped
          - {{path: {data}/frozen, read-only: true}}
          - /not/mounted/today
        projects:
          {project.project}/trusted: {{allow: {{capabilities: [SYS_ADMIN]}}}}
          {project.project}/: {{allow: {{capabilities: [SYS_NICE]}}}}
        """,
    )
    result = project.command("policy")
    shown = json.loads(result.stdout)
    assert shown["extra-bind-roots"] == [{"path": str(data), "read-only": False}]
    assert shown["protected-paths"] == [str(data / "frozen")]
    assert shown["allow"]["capabilities"] == ["SYS_NICE"]
    assert result.stderr.count("is ignored") == 3


def test_a_root_beside_the_project_can_be_relative(project):
    below = project.write("a/file").parent
    for path in ("../../outside", project.project / "../outside"):
        shown = project.command("policy", "--extra-bind-root", path, cwd=below).stdout
        assert json.loads(shown)["extra-bind-roots"][0]["path"] == str(project.outside)


def test_a_program_in_the_project_is_warned_of(project):
    copy = project.project / "container-gateway"
    project.exec("cp", project.binary, copy)
    assert "can replace this program" in project.exec(copy, "policy").stderr
    assert project.command("policy").stderr == ""


def test_the_documented_policy_is_valid(project):
    page = (REPOSITORY / "docs/policy.md").read_text()
    examples = re.findall(r"```yaml\n(.*?)```", page, re.DOTALL)
    assert examples
    for example in examples:
        project.write(project.policy_file, example)
        shown = policy(project)
    for key, value in shown.items():
        for name in [f"{key}.{inner}" for inner in value] if isinstance(value, dict) else [key]:
            assert f"`{name}`" in page


def test_explain(project):
    page = project.command("explain", "--markdown").stdout
    assert page == (REPOSITORY / "docs/setup/sandbox-troubleshooting.md").read_text()
    entry = project.command("explain", "bind-mount").stdout
    assert entry in page
    assert project.command("explain", "container-gateway: bind-mount: /x: no").stdout == entry
    assert "  bind-mount\n" in project.command("explain").stdout


def verdict(project, saved, *flags):
    result = project.command("explain", "--request", "-", *flags, input=saved, check=False)
    return result.returncode, result.output


def test_verdict_on_a_saved_request(project):
    def create(**host):
        return "POST /containers/create\n\n" + json.dumps({"Image": IMAGE, "HostConfig": host})

    status, said = verdict(project, create(Privileged=True))
    assert (status, said.split(": ")[:3]) == (
        1,
        ["refused (403)", "container-gateway", "privileged"],
    )
    assert verdict(project, create(Binds=[f"{project.project}:/src"]))[0] == 0
    assert "bind-mount" in verdict(project, create(Binds=[f"{project.outside}:/x"]))[1]
    assert "denied-endpoint" in verdict(project, "GET /v1.45/plugins HTTP/1.1\r\n")[1]

    ptrace = create(CapAdd=["SYS_PTRACE"])
    lenient = project.write(project.outside / "p.yaml", "allow: {capabilities: [SYS_PTRACE]}")
    assert verdict(project, ptrace)[0] == 1
    assert verdict(project, "\ufeff" + ptrace.replace("\n", "\r\n"), "--policy", lenient)[0] == 0

    body = json.dumps(PRIVILEGED)
    head = "POST /containers/create HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n"
    assert "privileged" in verdict(project, f"{head}{len(body):x}\r\n{body}\r\n0\r\n\r\n")[1]
    for broken in (body, "", head + "5\r\nab"):
        assert verdict(project, broken)[0] == 2


def entries(gateway, *flags):
    return [json.loads(line) for line in gateway.command("log", "--json", *flags).out.splitlines()]


def state_directory(gateway):
    return Path(json.loads(gateway.command("status").stdout)["state_directory"])


def test_log(gateway):
    body = {"Image": IMAGE, "Env": ["TOKEN=hunter2"], "HostConfig": {"NetworkMode": "none"}}
    assert gateway.api.post("/containers/create", body).status == 201
    body["HostConfig"]["CapAdd"] = ["\x1b]0;\x07\n\u202e"]
    assert gateway.api.post("/containers/create", body).status == 403
    wait_for(lambda: entries(gateway, "--denied"))

    (denied,) = entries(gateway, "--denied")
    assert denied.items() >= {"v": 1, "rule": "cap-add", "path": "/containers/create"}.items()
    events = [entry["event"] for entry in entries(gateway)]
    assert events == ["gateway", "forward", "change", "denied"]
    table = gateway.command("log").stdout
    assert len(table.splitlines()) == 4
    assert "\\x1b" in table
    assert table.replace("\n", "").isprintable()
    trail = state_directory(gateway) / "audit.jsonl"
    assert "hunter2" not in trail.read_text()
    assert trail.stat().st_mode & 0o077 == 0


def test_log_follows_across_rotation(project):
    project.start()
    trail = state_directory(project) / "audit.jsonl"
    project.stop()
    filler = json.dumps({"v": 1, "event": "change", "detail": "x" * 950}) + "\n"
    trail.write_text("damaged\n" + filler * (4 * 1024 * 1024 // len(filler) - 2))
    project.start()
    followed = project.base / "followed"
    with followed.open("w") as output:
        flags = ("--follow", "--denied", "--json")
        project.command("log", *flags, background=True, stdout=output, stderr=subprocess.DEVNULL)
    paths = [f"/plugins/{number}" for number in range(30)]
    for path in paths:
        assert project.api.get(path).status == 403
        if path == paths[0]:
            wait_for(followed.read_text)
    wait_for(lambda: followed.read_text().count("\n") == len(paths))
    assert [json.loads(line)["path"] for line in followed.read_text().splitlines()] == paths
    assert trail.with_suffix(".jsonl.1").exists()
    assert [entry["path"] for entry in entries(project, "--denied")] == paths
    assert "skipped 1 damaged" in project.command("log", "--denied").stderr


def test_a_full_disk_loses_no_request(project):
    disk = project.home / ".local/state"
    disk.mkdir(parents=True)
    project.exec("mount", "-t", "tmpfs", "-o", "size=256k", "tmpfs", disk)
    try:
        project.start()
        project.exec("sh", "-c", f"! cat /dev/zero > {disk}/filler")
        for _ in range(50):
            assert project.api.post("/containers/create", PRIVILEGED).rule == "privileged"
        assert project.run(IMAGE, "echo", "hello").out == "hello"
        assert project.log.count("No space left on device; requests are still served") >= 1
        assert json.loads(project.command("status").stdout)["audit_lost"] > 0

        project.exec("rm", disk / "filler")
        project.api.post("/containers/create", PRIVILEGED)
        wait_for(lambda: "entries could not be written" in project.command("log").stdout)
        assert project.command("log").stderr == ""
    finally:
        project.exec("umount", "--lazy", disk)

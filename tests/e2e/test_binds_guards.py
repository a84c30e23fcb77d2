"""Protected paths stay unwritten, hidden ones unread, and the project as it was."""

import io
import json
import os
import shutil
import tarfile
import time

import pytest

from binds_support import (
    BUILT_IN,
    PINNING,
    ROOTFUL,
    await_snapshot,
    copy_in,
    copy_out,
    create,
    created,
    git,
    remove,
    shell,
    snapshot,
    state,
)
from harness import IMAGE, OWNER_LABEL, unique, wait_for

SECRET = "do-not-read"
POLICY = "protected-paths: [Makefile, ci/deploy]\nhidden-paths: [.env]\n"
SETTINGS = {
    "permissions": {"deny": ["Read(**/*.pem)", "Read(./secrets/**)", "Edit(./locked.txt)"]},
}
HIDDEN = [".env", "a/b/c/d/.env", "a/key.pem", "secrets/token", ".claude/own.pem", "real/target"]
PROTECTED = [
    *BUILT_IN,
    *("Makefile", "ci/deploy", "locked.txt", "lib/.git", "lib/x/.mcp.json", ".bashrc"),
]
TAMPER = """cd /src
    for path in "$@"; do
        echo x >>$path && echo wrote $path
        echo x >$path/new && echo wrote in $path
        chmod 777 $path && echo changed $path
        mv $path $path.moved && echo moved $path
        rmdir $path || rm $path && echo removed $path
    done 2>/dev/null
    for parent in ci lib lib/x; do mv $parent $parent.moved 2>/dev/null && echo moved $parent; done
    grep -rs do-not-read . ; ls -A .apache-magpie-local; echo done"""


@pytest.fixture
def furnished(make_gateway):
    gateway = make_gateway(POLICY)
    git(gateway, "init", "-q")
    gateway.write(".claude/settings.json", json.dumps(SETTINGS))
    for path in HIDDEN:
        gateway.write(path, SECRET)
    (gateway.project / "a/link.pem").symlink_to("../real/target")
    for path in ("Makefile", "lib/.git/config", "lib/x/.mcp.json", ".bashrc"):
        gateway.write(path, "original")
    return gateway


def root_bind(gateway):
    return ["-v", f"{gateway.project}:/src"]


@PINNING
def test_a_container_cannot_tamper_or_read(furnished):
    before = snapshot(furnished)
    for client in furnished.engine.clients:
        command = [IMAGE, "sh", "-c", TAMPER, "sh", *PROTECTED]
        assert furnished.run(*root_bind(furnished), *command, client=client).out == "done"
        await_snapshot(furnished, before)
    flags = ["-v", f"{furnished.project}:/src:ro", "-v", f"{furnished.project}/a:/a"]
    script = "grep -rs do-not-read /src /a; cat /src/Makefile"
    assert shell(furnished, flags, script).out == "original"


@ROOTFUL
def test_direct_binds_of_such_paths(furnished):
    project = furnished.project
    for path in (".env", "secrets", "secrets/token", "a/key.pem", "a/link.pem"):
        assert create(furnished, [f"{project}/{path}:/x"]).rule == "hidden-path", path
    assert create(furnished, [f"{project}/.git/hooks/new:/x"]).rule == "protected-path"
    flags = ["-v", f"{project}/.git/hooks:/hooks", "-v", f"{project}/Makefile:/file"]
    result = shell(furnished, flags, "cat /file; touch /hooks/x /file 2>&1 | wc -l")
    assert result.out == "original2"
    warnings = create(furnished, [f"{project}/.git:/x"]).json()["Warnings"]
    assert any("read-only" in warning for warning in warnings)
    (project / ".vscode").symlink_to("a")
    assert create(furnished, [f"{project}:/x"]).rule == "protected-path"
    assert create(furnished, [f"{project}:/x:ro"]).status == 201


@PINNING
def test_copies_cannot_tamper_or_read_in_any_state(furnished):
    # Docker 26 cannot copy with a file mounted inside a read-only mount.
    (furnished.project / ".claude/own.pem").unlink()
    before = snapshot(furnished)
    binds = [f"{furnished.project}:/src", f"{furnished.project}/lib:/lib2"]
    container = created(furnished, binds, ["sh", "-c", "trap exit TERM; sleep 600 & wait"])
    pausing = [] if furnished.engine.rootless else ["pause", "unpause"]
    for action in [None, "start", *pausing, "stop"]:
        if action:
            assert furnished.api.post(f"/containers/{container}/{action}").status == 204
        if action == "unpause":
            continue
        for path in ("src/.git/hooks/x", "src/.mcp.json", "src/.idea/x", "lib2/.git/hooks/x"):
            top, rest = path.split("/", 1)
            copy_in(furnished, container, f"/{top}", {rest: "planted"})
        copy_in(furnished, container, "/src/.git", {"config": "planted"})
        for path in ("/src", "/src/.env", "/src/secrets/token", "/lib2/.env"):
            assert SECRET.encode() not in copy_out(furnished, container, path).body
        assert not [path for path, entry in snapshot(furnished).items() if entry[2] == b"planted"]
        if action == "start":
            assert b"original" in copy_out(furnished, container, "/src").body
            exported = furnished.api.get(f"/containers/{container}/export")
            assert exported.status == 200 and SECRET.encode() not in exported.body
    remove(furnished, container)
    await_snapshot(furnished, before)


@ROOTFUL
def test_mounts_over_a_guard_do_not_uncover_it(furnished):
    before = snapshot(furnished)
    flags = [*root_bind(furnished), "-v", f"{unique()}:/src/lib/x", "--tmpfs", "/src/.git"]
    container = furnished.sleeper(*flags)
    script = "cd /src; touch .git/x lib/x/.mcp.json; mv lib moved 2>/dev/null && echo moved; true"
    assert furnished.cli("exec", container, "sh", "-c", script).out == ""
    copied = copy_in(furnished, container, "/src/.git", {"planted": "x"})
    assert copied.rule == ("protected-path" if furnished.engine.is_docker else None)
    remove(furnished, container)
    await_snapshot(furnished, before)
    inside_volume = [f"{unique()}:/home", f"{furnished.project}:/home/src"]
    assert create(furnished, inside_volume).rule == "protected-path"


@ROOTFUL
def test_a_link_in_the_container_cannot_divert_the_guards(gateway):
    gateway.write(".git/config")
    binds = [f"{gateway.project}:/outer/src"]
    plant = "mv /outer /old; mkdir /outer; ln -s /outer /outer/src"
    container = created(gateway, binds, ["sh", "-c", f"touch /outer/.git/x; {plant}"])
    gateway.cli("start", "-a", container)
    assert gateway.api.post(f"/containers/{container}/start").rule == "protected-path"
    image = f"localhost/{unique()}"
    gateway.engine.docker("commit", container, image)
    result = gateway.docker("run", "--rm", "--network=none", "-v", binds[0], image, check=False)
    assert "/outer/src is a symbolic link" in result.stderr
    assert gateway.docker("ps", "-aq", "--no-trunc").out == container
    assert not (gateway.project / ".git/x").exists()


@ROOTFUL
def test_new_rules_apply_at_the_next_start(gateway):
    gateway.write("sub/token", SECRET)
    whole = created(gateway, [f"{gateway.project}:/src"])
    part = created(gateway, [f"{gateway.project}/sub:/sub"])
    for policy, rule in (("hidden-paths", "hidden-path"), ("protected-paths", "protected-path")):
        gateway.reload(f"{policy}: [sub]")
        for container in (whole, part):
            assert gateway.api.post(f"/containers/{container}/start").rule == rule
    gateway.reload("writable-paths: [.vscode]")
    assert gateway.api.post(f"/containers/{whole}/start").status == 204
    shell(gateway, root_bind(gateway), "mkdir -p /src/.vscode; touch /src/.vscode/x")
    assert (gateway.project / ".vscode/x").exists()


@pytest.mark.engines("podman5-rootless")
def test_a_locked_folder_hides_nothing_from_the_scan(make_gateway):
    gateway = make_gateway("hidden-paths: [.env]")
    gateway.write("a/.env", SECRET)
    (gateway.project / "a").chmod(0)
    assert shell(gateway, root_bind(gateway), "cat /src/a/.env; true").out == ""
    assert create(gateway, [f"{gateway.project}/a:/a"]).rule == "hidden-path"


def sandbox_cleans_up(paths):
    """As the sandbox runtime does after each command."""
    for path in paths:
        if path.is_file() and not path.stat().st_size:
            path.unlink()
        elif path.is_dir() and not list(path.iterdir()):
            path.rmdir()


@PINNING
def test_guards_outlast_the_sandboxes_placeholders(gateway):
    git(gateway, "init", "-q")
    before = snapshot(gateway)
    files = [gateway.write(name) for name in (".mcp.json", ".vscode", ".bashrc")]
    folder = gateway.project / ".claude"
    folder.mkdir()
    covers = ["--ro-bind", gateway.outside, folder]
    for path in files:
        path.chmod(0o444)
        covers += ["--ro-bind", "/dev/null", path]
    script = "echo ready; read -r _; echo x >.mcp.json; mkdir .idea/x"
    bwrap = ["/usr/bin/bwrap", "--unshare-pid", "--bind", "/", "/", "--dev", "/dev", *covers]
    sandbox = gateway.exec(*bwrap, "sh", "-c", script, background=True)
    assert sandbox.stdout.readline() == "ready\n"
    shell(gateway, root_bind(gateway), "true")
    container = gateway.sleeper(*root_bind(gateway))
    remove(gateway, container)
    container = gateway.sleeper(*root_bind(gateway))
    assert ".mcp.json" in sandbox.communicate("\n")[0], "the sandbox keeps its own guard"
    shutil.rmtree(gateway.project / ".idea/x")
    sandbox_cleans_up([*files, folder])
    assert json.loads(files[0].read_text()) == {"mcpServers": {}}
    assert git(gateway, "status", "--porcelain") == ""
    assert gateway.cli("exec", container, "sh", "-c", TAMPER, "sh", *BUILT_IN).out == "done"
    remove(gateway, container)
    await_snapshot(gateway, before)


@PINNING
def test_a_lost_guard_halts_the_container_until_a_restart(gateway):
    gateway.write(".mcp.json", "{}")
    gateway.write("vendor/.git/config")
    container = gateway.sleeper(*root_bind(gateway))
    shutil.rmtree(gateway.project / "vendor/.git")
    assert gateway.cli("exec", container, "echo", "runs").out == "runs"
    os.replace(gateway.write("draft", "{ }"), gateway.project / ".mcp.json")
    wait_for(lambda: ".mcp.json" in gateway.log)
    if "cannot pause" in gateway.log:
        assert gateway.engine.name in ("podman5-crun", "podman5-rootless")  # under cgroups v1
        assert state(gateway, container) != "running"
    else:
        assert state(gateway, container) == "paused"
        assert gateway.api.post(f"/containers/{container}/unpause").rule == "protected-path"
    gateway.cli("restart", container)
    assert gateway.cli("exec", container, "sh", "-c", TAMPER, "sh", ".mcp.json").out == "done"
    assert (gateway.project / ".mcp.json").read_text() == "{ }"


@PINNING
def test_nothing_is_left_after_a_kill(gateway):
    git(gateway, "init", "-q")
    gateway.write("empty/.keep")
    before = snapshot(gateway)
    first, second = (gateway.sleeper(*root_bind(gateway)) for _ in range(2))
    assert git(gateway, "status", "--porcelain") == "?? empty/\n"
    remove(gateway, first)
    gateway.kill()
    gateway.start()
    assert gateway.cli("exec", second, "sh", "-c", TAMPER, "sh", *BUILT_IN).out == "done"
    gateway.kill()
    (gateway.project / ".idea").rmdir()
    gateway.start()
    wait_for(lambda: state(gateway, second) != "running", "the lost guard to be noticed")
    gateway.kill()
    if state(gateway.engine, second) == "paused":
        gateway.engine.cli("unpause", second)
    remove(gateway.engine, second)
    gateway.start()
    await_snapshot(gateway, before)


@ROOTFUL
def test_a_kill_during_a_create_or_start_loses_nothing(gateway, engine):
    git(gateway, "init", "-q")
    before = snapshot(gateway)
    idle = ["sh", "-c", "touch /src/.git/hooks/planted /src/.claude/planted; exec sleep 3600"]
    host = {"NetworkMode": "none", "Binds": [f"{gateway.project}:/src"]}
    body = json.dumps({"Image": IMAGE, "Cmd": idle, "HostConfig": host})
    creation = f"POST /containers/create HTTP/1.1\r\nContent-Length: {len(body)}\r\n\r\n{body}"

    def kill_during(request, delay):
        assert gateway.api.get("/_ping").status == 200
        with gateway.api.connect() as connection:
            connection.sendall(request.encode())
            time.sleep(delay)
            gateway.kill()
        gateway.start()

    def cleared():
        engine.remove(f"{OWNER_LABEL}={gateway.project}")
        gateway.stop()
        gateway.start()
        internal = {"filters": {"label": [f"org.apache.magpie.internal={gateway.project}"]}}
        helpers = engine.api.get("/containers/json", query=internal | {"all": "1"}).json()
        return not helpers and not gateway.api.get("/containers/json?all=1").json()

    for delay in (0.001, 0.004, 0.01, 0.03, 0.08):
        kill_during(creation, delay)
        container = created(gateway, host["Binds"], idle)
        kill_during(f"POST /containers/{container}/start HTTP/1.1\r\n\r\n", delay)
    assert shell(gateway, root_bind(gateway), "echo served").out == "served"
    wait_for(cleared)
    await_snapshot(gateway, before)


@ROOTFUL
def test_what_the_user_wrote_in_a_placeholder_stays(gateway):
    container = gateway.sleeper(*root_bind(gateway))
    gateway.write(".vscode/settings.json", "mine")
    gateway.write(".mcp.json", "mine")
    remove(gateway, container)
    assert sorted(snapshot(gateway)) == [".", ".mcp.json", ".vscode", ".vscode/settings.json"]


@PINNING
def test_no_prune_or_removal_touches_the_project(gateway):
    gateway.write("sub/file", "text")
    before = snapshot(gateway)
    flags = [*root_bind(gateway), "-v", f"{gateway.project}/sub:/sub"]
    gateway.cli("rm", "-f", "-v", created(gateway, flags[1::2]))
    container = gateway.sleeper(*flags)
    gateway.cli("stop", container)
    gateway.cli("container", "prune", "-f")
    gateway.docker("volume", "prune", "-f", *(["--all"] if gateway.engine.is_docker else []))
    internal = {"filters": {"label": [f"org.apache.magpie.internal={gateway.project}"]}}
    for volume in gateway.engine.api.get("/volumes", query=internal).json()["Volumes"] or []:
        assert gateway.api.delete(f"/volumes/{volume['Name']}").status == 404
        assert gateway.engine.api.delete(f"/volumes/{volume['Name']}").status == 204
    await_snapshot(gateway, before)
    assert shell(gateway, flags, "cat /sub/file").out == "text"
    wait_for(lambda: not gateway.api.get("/containers/json?all=1").json())
    assert gateway.stop() == 0
    assert not gateway.engine.api.get("/volumes", query=internal).json()["Volumes"]
    assert not gateway.engine.api.get("/containers/json", query=internal | {"all": "1"}).json()
    assert snapshot(gateway) == before


@pytest.mark.engines("podman5")
def test_a_copy_cannot_replace_a_mount_point_by_a_link(gateway):
    container = created(gateway, [f"{gateway.project}:/src"])
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as tar:
        link = tarfile.TarInfo("src")
        link.type, link.linkname = tarfile.SYMTYPE, "/nowhere/else"
        tar.addfile(link)
    target = f"/containers/{container}/archive?path=/"
    assert gateway.api.put(target, body=buffer.getvalue()).status == 200
    assert gateway.api.post(f"/containers/{container}/start").rule == "protected-path"


@ROOTFUL
def test_a_project_inside_an_extra_root_stays_guarded(make_gateway):
    gateway = make_gateway(name="code/team/app", start=False)
    code = gateway.base / "code"
    gateway.write(code / "other/.apache-magpie-local/run/note", SECRET)
    gateway.write(gateway.policy_file, f"extra-bind-roots: [{code}]")
    gateway.start()
    script = """cd /code; grep -rs do-not-read .; touch free
        for path in team/app/.git/x team/.claude/x .mcp.json; do touch $path && echo $path; done
        mv team/app team/moved && echo moved; true"""
    assert shell(gateway, ["-v", f"{code}:/code"], script).out == ""
    wait_for(lambda: sorted(path.name for path in code.iterdir()) == ["free", "other", "team"])

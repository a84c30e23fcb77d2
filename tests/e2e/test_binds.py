"""Binds behave as they do without the gateway, inside the roots only."""

import json
import subprocess

import pytest

from binds_support import (
    OLD,
    PINNING,
    ROOTFUL,
    await_snapshot,
    copy_in,
    copy_out,
    create,
    created,
    remove,
    shell,
    snapshot,
    state,
)
from harness import IMAGE, unique, wait_for


@PINNING
def test_every_form_of_bind_reaches_the_host(make_gateway):
    gateway = make_gateway(start=False)
    project, extra, fixed = gateway.project, gateway.base / "extra", gateway.base / "fixed"
    folder = "dossier privé/データ"
    gateway.write(f"{folder}/in", "folder")
    gateway.write("one.txt", "file")
    gateway.write(extra / "sub/in", "extra")
    gateway.write(fixed / "in", "fixed")
    (project / "alias").symlink_to(folder)
    (project / "empty").mkdir()
    roots = f"extra-bind-roots:\n  - {extra}\n  - {{path: {fixed}, read-only: true}}\n"
    gateway.write(gateway.policy_file, roots)
    gateway.start()
    for client in gateway.engine.clients:
        flags = [
            *("-v", f"{project}:/app"),
            *("-v", "/app/node_modules"),
            *("-v", f"{project}/{folder}:/a b/ü:z"),
            *("-v", f"{project}/alias:/alias:ro"),
            *("-v", f"{project}/empty:/tmp"),
            *("--mount", f"type=bind,source={project}/one.txt,target=/one"),
            *("--mount", f"type=bind,source={extra}/sub,target=/extra"),
            *("-v", f"{fixed}:/fixed"),
        ]
        script = f"""set -e
            cat '/a b/ü/in' /alias/in /extra/in /fixed/in
            mkdir /app/new-{client}; echo 1 >/app/top-{client}; echo 2 >'/a b/ü/{client}'
            echo {client} >/one; echo 3 >/extra/{client}; echo 4 >/app/node_modules/kept-apart
            for path in /alias/x /fixed/x; do if touch $path 2>/dev/null; then echo wrote; fi; done
        """
        assert shell(gateway, flags, script, client=client).out == "folderfolderextrafixed"
        assert (project / f"new-{client}").is_dir()
        assert (project / f"top-{client}").read_text() == "1\n"
        assert (project / folder / client).read_text() == "2\n"
        assert (project / "one.txt").read_text() == f"{client}\n"
        assert (extra / "sub" / client).read_text() == "3\n"
        assert not list((project / "empty").iterdir())
        wait_for(lambda: not (project / "node_modules").exists(), "the mount point to go")


@ROOTFUL
def test_inspect_and_lists_show_the_binds_as_asked(gateway):
    project = gateway.project
    gateway.write("sub/file")
    gateway.write("a/.vscode/settings.json")
    asked = [f"{project}:/src", f"{project}/sub:/sub:ro"]
    mount = {"Type": "bind", "Source": f"{project}/sub/file", "Target": "/file"}
    expected = {
        (str(project), "/src", True),
        (f"{project}/sub", "/sub", False),
        (f"{project}/sub/file", "/file", True),
    }
    container = created(gateway, asked, Mounts=[mount])
    inspect = gateway.api.get(f"/containers/{container}/json")
    listed = gateway.api.get("/containers/json?all=1")
    for shown in (inspect.json(), listed.json()[0]):
        assert {(m["Source"], m["Destination"], m["RW"]) for m in shown["Mounts"]} == expected
    host = inspect.json()["HostConfig"]
    assert host["Binds"][:2] == asked
    assert not host["VolumesFrom"]
    if gateway.engine.is_docker:
        assert host["Binds"] == asked
        assert [m["Source"] for m in host["Mounts"]] == [mount["Source"]]
    replies = [inspect.text, listed.text, gateway.api.get("/volumes").text]
    if gateway.engine.is_podman:
        native = gateway.podman("create", "-v", asked[0], "-v", asked[1], IMAGE).out
        shown = json.loads(gateway.podman("inspect", native).out)[0]
        assert sorted(m["Destination"] for m in shown["Mounts"]) == ["/src", "/sub"]
        entries = json.loads(gateway.podman("ps", "-a", "--format=json").out)
        assert sorted(next(e for e in entries if e["Id"] == native)["Mounts"]) == ["/src", "/sub"]
        replies.append(json.dumps(shown))
    for text in replies:
        assert "magpie-pin" not in text and "/dev/.container-gateway" not in text


@ROOTFUL
def test_compose_binds(gateway):
    gateway.write("conf/app.conf", "setting")
    gateway.write(
        "compose.yaml",
        f"""
        services:
          app:
            image: {IMAGE}
            network_mode: none
            restart: always
            command: [sh, -c, "trap exit TERM; cp /conf/app.conf /app/copy; sleep 600 & wait"]
            volumes:
              - .:/app
              - /app/node_modules
              - {{type: bind, source: ./conf, target: /conf, read_only: true}}
              - ./made:/made
        """,
    )
    gateway.compose("up", "-d")
    first = gateway.compose("ps", "-q").out
    wait_for((gateway.project / "copy").exists)
    assert (gateway.project / "made").stat().st_uid == gateway.engine.uid
    gateway.compose("up", "-d")
    assert gateway.compose("ps", "-q").out == first
    policy = gateway.engine.api.get(f"/containers/{first}/json").json()["HostConfig"]
    assert policy["RestartPolicy"]["Name"] in ("no", "")
    gateway.compose("up", "-d", "--force-recreate")
    assert gateway.compose("exec", "app", "cat", "/app/copy").out == "setting"
    gateway.compose("down", "-v")
    assert not (gateway.project / ".vscode").exists()


def test_sources_outside_the_roots_are_refused(gateway):
    project = gateway.project
    (project / "out").symlink_to(gateway.outside)
    (project / "dangling").symlink_to(gateway.outside / "missing")
    sources = [gateway.outside, "/", f"{project}/..", f"{project}-twin", project / "out"]
    with gateway.tap.sees_nothing():
        for source in [*sources, project / "out/new", project / "dangling"]:
            assert create(gateway, [f"{source}:/x"]).rule == "bind-mount", source
        assert create(gateway, [f"{project}/.apache-magpie-local:/x"]).rule == "hidden-path"
        missing = {"Type": "bind", "Source": f"{project}/missing", "Target": "/x"}
        assert create(gateway, [], Mounts=[missing]).status == (
            400 if gateway.engine.can_pin else 403
        )
    assert not list(gateway.outside.iterdir())
    assert create(gateway, [f"{project}:/x"]).status == 201


@ROOTFUL
def test_habitual_system_files_are_read_only(gateway):
    flags = [
        "-v",
        "/dev/null:/etc/blank",
        "-v",
        "/etc/localtime:/zone",
        "-v",
        "/etc/timezone:/name",
    ]
    script = """set -e; cat /etc/blank /zone /name >/dev/null
        grep -cE ' /(etc/blank|zone|name) ro,' /proc/self/mountinfo"""
    for client in gateway.engine.clients:
        assert shell(gateway, flags, script, client=client).out == "3"
    assert create(gateway, ["/etc/passwd:/x:ro"]).rule == "bind-mount"


@PINNING
def test_copies_reach_the_host(gateway):
    gateway.write("sub/old", "old text")
    container = gateway.sleeper(
        "-v", f"{gateway.project}/sub:/sub", "-v", f"{gateway.project}:/a/b"
    )
    for compression in ("", "gz", "bz2"):
        name = f"new-{compression}"
        assert copy_in(gateway, container, "/sub", {name: "text"}, compression).status == 200
        assert (gateway.project / "sub" / name).read_text() == "text"
    for client in gateway.engine.clients:
        gateway.cli("cp", "sub/old", f"{container}:/a/b/in-{client}", client=client)
        gateway.cli("cp", f"{container}:/sub/old", f"out-{client}", client=client)
        for name in (f"in-{client}", f"out-{client}"):
            assert (gateway.project / name).read_text() == "old text"
    gateway.cli("stop", container)
    assert copy_in(gateway, container, "/tmp", {"seed": "before start"}).status == 200
    stopped = copy_out(gateway, container, "/sub/old")
    assert stopped.rule == "bind-mount" if gateway.engine.is_podman else b"old text" in stopped.body
    gateway.cli("start", container)
    assert gateway.cli("exec", container, "cat", "/tmp/seed").out == "before start"


@ROOTFUL
def test_restart_and_volumes_from(gateway):
    gateway.write(".git/config", "kept")
    gateway.write("sub/file", "text")
    volume = unique()
    flags = ["-v", f"{gateway.project}:/src", "-v", f"{gateway.project}/sub:/sub"]
    container = gateway.sleeper(*flags, "-v", f"{volume}:/data", "--rm")
    gateway.cli("exec", container, "sh", "-c", "echo shared >/data/file")
    script = "cat /sub/file /data/file; touch /src/.git/x /src/$0 2>/dev/null; true"
    for client in gateway.engine.clients:
        for mode, name in (("", "rw"), (":ro", "ro")):
            arguments = ["--volumes-from", container + mode, IMAGE, "sh", "-c", script, name]
            assert gateway.run(*arguments, client=client).out == "textshared"
    assert (gateway.project / "rw").exists() and not (gateway.project / "ro").exists()
    gateway.cli("restart", container)
    assert gateway.cli("exec", container, "touch", "/src/.git/x", check=False).returncode
    assert not (gateway.project / ".git/x").exists()


@pytest.mark.engines("podman5")
def test_pods_pass_their_binds_on(gateway):
    gateway.write(".git/config")
    gateway.write("sub/file", "text")
    pod = unique()
    binds = ["-v", f"{gateway.project}:/src", "-v", f"{gateway.project}/sub:/sub"]
    gateway.podman("pod", "create", "--name", pod, "--network=none", *binds)
    script = "cat /sub/file >>/src/runs; touch /src/.git/x; trap exit TERM; sleep 600 & wait"
    gateway.podman("create", "--pod", pod, IMAGE, "sh", "-c", script)
    runs = gateway.project / "runs"
    for count, action in enumerate(("start", "restart"), 1):
        gateway.podman("pod", action, pod)
        wait_for(lambda count=count: runs.exists() and runs.read_text() == "text" * count)
    gateway.podman("pod", "stop", pod)
    (gateway.project / "sub").rename(gateway.project / "moved")
    (gateway.project / "sub").symlink_to(".git")
    assert "bind-changed" in gateway.podman("pod", "start", pod, check=False).stderr
    gateway.podman("pod", "rm", "-f", pod)
    assert not (gateway.project / ".git/x").exists()
    assert not (gateway.project / ".vscode").exists()


@pytest.mark.engines("podman5")
def test_dependencies_are_started_under_a_hold(gateway):
    gateway.write("sub/file")
    needed = gateway.sleeper("-v", f"{gateway.project}/sub:/sub")
    gateway.podman("stop", needed)
    dependant = gateway.podman("create", "--network=none", "--requires", needed, IMAGE, "true").out
    gateway.podman("start", dependant)
    assert state(gateway, needed) == "running"
    gateway.podman("wait", dependant)
    gateway.podman("stop", needed)
    (gateway.project / "sub").rename(gateway.project / "moved")
    (gateway.project / "sub").symlink_to(".")
    assert "bind-changed" in gateway.podman("start", dependant, check=False).stderr
    assert state(gateway, needed) != "running"


def test_a_start_past_the_gateway_fails(gateway):
    container = created(gateway, [f"{gateway.project}:/src"], ["touch", "/src/ran"])
    assert gateway.engine.api.post(f"/containers/{container}/start").status >= 400
    assert not (gateway.project / "ran").exists()
    # Podman 4 cleans up after that start in a process of its own. If that comes late it undoes the
    # next init, and the start fails.
    cleanup = ["pgrep", "-f", container]
    wait_for(lambda: not subprocess.run(cleanup, capture_output=True, check=False).stdout)
    assert gateway.api.post(f"/containers/{container}/start").status == 204
    wait_for((gateway.project / "ran").exists)


@ROOTFUL
def test_a_shared_container_with_a_swappable_bind_is_not_started(make_gateway):
    swappable, steady = unique(), unique()
    gateway = make_gateway(f"shared: {{containers: [{swappable}, {steady}]}}")
    gateway.write("sub/file")
    for name, source in ((swappable, gateway.project / "sub"), (steady, gateway.outside)):
        flags = ["--name", name, "--network=none", "-v", f"{source}:/x"]
        gateway.engine.cli("create", *flags, IMAGE, "true")
    assert gateway.api.post(f"/containers/{swappable}/start").rule == "unpinned-bind"
    assert copy_out(gateway, swappable, "/x").rule == "unpinned-bind"
    assert gateway.api.post(f"/containers/{steady}/start").status == 204
    remove(gateway.engine, swappable, steady)


@OLD
def test_old_engines_mount_a_root_with_masks(gateway):
    gateway.write(".git/config", "secret")
    gateway.write(".mcp.json", "secret")
    gateway.write("sub/file", "text")
    before = snapshot(gateway)
    script = """cd /src; cat sub/file .mcp.json; ls -A .git; touch new; rm new
        for path in .git/x .mcp.json .claude/x; do echo x 2>/dev/null >$path && echo wrote; done
        mv .git moved 2>/dev/null && echo moved; true"""
    for client in gateway.engine.clients:
        result = shell(gateway, ["-v", f"{gateway.project}:/src"], script, client=client)
        assert result.out == "text"
    await_snapshot(gateway, before)
    refusal = create(gateway, [f"{gateway.project}/sub:/x"])
    assert refusal.rule == "unpinned-bind"
    version = gateway.api.get("/version").json()["Version"]
    for words in (version, f"mount {gateway.project} itself", "upgrade", "unpinned-binds: recheck"):
        assert words in refusal.message


@OLD
def test_recheck_allows_sub_paths_on_old_engines(make_gateway):
    gateway = make_gateway("unpinned-binds: recheck")
    gateway.write("sub/file", "text")
    gateway.write(".git/config", "readable")
    flags = ["-v", f"{gateway.project}/sub:/sub", "-v", f"{gateway.project}:/src"]
    script = "cat /sub/file /src/.git/config; touch /src/.git/x 2>/dev/null && echo wrote; true"
    assert shell(gateway, flags, script).out == "textreadable"
    container = created(gateway, [f"{gateway.project}/sub:/sub"])
    (gateway.project / "sub").rename(gateway.project / "moved")
    (gateway.project / "sub").symlink_to(gateway.outside)
    assert gateway.api.post(f"/containers/{container}/start").rule == "bind-changed"

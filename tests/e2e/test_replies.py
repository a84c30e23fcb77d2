"""Requests are read, and answered, as the engine itself would."""

import json
import threading

import pytest

from binds_support import created, state
from faults import wire
from harness import IMAGE, unique, wait_for
from image_tools import archive, image_id, make_image, new_tag, upload
from mock_engine import reply

pytestmark = pytest.mark.engines("main")
PODMAN = pytest.mark.engines("main-podman")
DOCKER = pytest.mark.engines("main-docker")
LIBPOD = "/v4.0.0/libpod"


def build(endpoint, query, files, prefix=""):
    """Build with a query as it is written, and return the labels of the image."""
    name = new_tag()
    headers = {"Content-Type": "application/x-tar"}
    target = f"{prefix}/build?t={name}&{query}"
    response = endpoint.api.post(target, body=archive(files), headers=headers)
    assert image_id(endpoint, name), response
    return endpoint.api.get(f"/images/{name}/json").json()["Config"]["Labels"]


@pytest.mark.engines("podman")
def test_a_prune_with_a_garbled_flag_removes_nothing(engine, gateway):
    name = new_tag()
    make_image(gateway, name)
    for value in ("garbage", "yes", "2", "%20true"):
        assert gateway.libpod.post(f"{LIBPOD}/images/prune?all={value}").status == 400
    gateway.libpod.post(f"{LIBPOD}/images/prune?all=true&all=false")
    gateway.api.post("/images/prune?all=true")
    assert image_id(engine, name)
    assert engine.libpod.post(f"{LIBPOD}/images/prune?all=garbage").status >= 400
    gateway.libpod.post(f"{LIBPOD}/images/prune?ALL=T")
    assert not image_id(engine, name)


@pytest.mark.engines("main", "old")
def test_flags_mean_what_they_mean_to_the_engine(engine, gateway):
    container = created(gateway, [])
    spellings = ["1", "0", "True", "no", "NONE", "yes", "", "f", "%201", "1&all=0", "0&all=1"]
    for prefix in ["", LIBPOD] if engine.is_podman else [""]:
        for query in [*(f"all={value}" for value in spellings), "ALL=1", "nonsense=1&all=1"]:
            target = f"{prefix}/containers/json?{query}"
            ours, theirs = (
                (response.status < 400, container in response.text)
                for response in (gateway.api.get(target), engine.api.get(target))
            )
            assert ours == theirs, target


@pytest.mark.engines("main", "old")
def test_a_repeated_dockerfile_is_read_as_the_engine_reads_it(engine, gateway):
    files = {name: f"FROM {IMAGE}\nLABEL file={name}\n" for name in "ab"}
    ours, theirs = (build(end, "dockerfile=a&dockerfile=b", files) for end in (gateway, engine))
    assert ours["file"] == theirs["file"]


@PODMAN
def test_podman_6s_build_keys_pass(gateway):
    query = "compressionFormat=gzip&forceCompressionFormat=1&compressionLevel=3&save-stages=1"
    files = {"Containerfile": f"FROM {IMAGE}\nLABEL a=b\n"}
    assert build(gateway, query, files, LIBPOD)["a"] == "b"


@PODMAN
def test_podman_6s_source_policy_and_run_mounts_are_judged(gateway):
    def attempt(text, **query):
        context = archive({"Containerfile": text})
        return upload(gateway, f"{LIBPOD}/build", context, networkmode="1", **query)

    def policy(action, **rest):
        selector = {"identifier": "docker-image://localhost/other*"}
        return json.dumps({"rules": [{"action": action, "selector": selector, **rest}]})

    other = "FROM localhost/other:1\nRUN echo ran-$((1+1))\n"
    converted = policy("CONVERT", updates={"identifier": f"docker-image://{IMAGE}"})
    assert "ran-2" in attempt(other, sourcePolicy=converted).text
    assert "source policy denies" in attempt(other, sourcePolicy=policy("DENY")).message

    mounted = f"FROM {IMAGE}\nRUN grep -c ' /scratch ' /proc/mounts | sed s/^/mounts-/\n"
    assert "mounts-1" in attempt(mounted, transientRunMounts="type=tmpfs,target=/scratch").text
    outside = f"type=bind,from=dir:{gateway.outside},target=/scratch"
    assert attempt(mounted, transientRunMounts=outside).rule == "image-reference"


@PODMAN
def test_a_network_removal_may_ignore_what_is_not_the_projects(gateway, other_gateway):
    theirs = unique()
    other_gateway.podman("network", "create", theirs)
    with gateway.tap.sees_nothing():
        for name in (theirs, unique()):
            assert gateway.libpod.delete(f"{LIBPOD}/networks/{name}").status == 404
            assert gateway.libpod.delete(f"{LIBPOD}/networks/{name}?ignore=true").json() == []


@PODMAN
def test_a_dry_run_of_a_volume_prune_removes_nothing(gateway):
    idle, used = unique(), unique()
    gateway.podman("volume", "create", idle)
    gateway.podman("create", "-v", f"{used}:/v", IMAGE)
    query = {"dryrun": "true", "filters": {"all": ["true"]}}
    with gateway.tap.sees_nothing():
        report = gateway.libpod.post(f"{LIBPOD}/volumes/prune", query=query).json()
    assert [entry["Id"] for entry in report] == [idle]


@pytest.mark.engines("main", "old", "docker28")
def test_loading_an_image_that_the_user_has_prints_its_name(engine, gateway):
    name = new_tag()
    theirs = make_image(engine, name)
    for client in engine.clients:
        saved = gateway.cli("save", name, client=client, text=False).stdout
        ours, direct = (
            end.cli("load", "-q", client=client, input=saved, text=False).out
            for end in (gateway, engine)
        )
        assert ours == direct == f"Loaded image: {name}".encode()
    assert image_id(engine, name) == theirs
    assert gateway.api.delete(f"/images/{name}").rule == "image-tag"


def test_a_broken_load_fails_where_the_engines_does(engine, gateway):
    ours, theirs = (upload(end, "/images/load", b"no archive" * 100) for end in (gateway, engine))
    assert (ours.status == 200) == (theirs.status == 200)
    assert "not a whole tar archive" in ours.json()["error" if ours.status == 200 else "message"]
    assert gateway.cli("load", input="no archive" * 100, check=False).returncode != 0


@pytest.mark.engines("main", "old")
def test_names_come_back_where_names_went_in(engine, gateway):
    def transcript(endpoint):
        name = unique()
        lines = [endpoint.cli("network", "create", name).returncode]
        flags = ["--name", name, "--network", name, "-v", "/v", "--stop-timeout=0"]
        endpoint.cli("create", *flags, IMAGE, "sleep", "60")
        endpoint.cli("create", "--name", f"{name}-2", "--volumes-from", f"{name}:ro", IMAGE)
        for command in (
            ("inspect", "--type=container", "-f", "{{.HostConfig.NetworkMode}}", name),
            ("inspect", "--type=container", "-f", "{{.HostConfig.VolumesFrom}}", f"{name}-2"),
            *((verb, name) for verb in ("start", "restart", "stop", "start", "kill")),
            ("rm", "-v", f"{name}-2", name),
            ("network", "rm", name),
        ):
            lines.append(sorted(endpoint.cli(*command).out.replace(name, "NAME").split()))
        return lines

    assert transcript(gateway) == transcript(engine)


@DOCKER
def test_errors_repeat_the_name_that_was_given(engine, gateway):
    name = unique()
    gateway.docker("create", "--name", name, IMAGE)
    ours, theirs = (end.api.post(f"/containers/{name}/kill") for end in (gateway, engine))
    assert (ours.status, ours.message) == (theirs.status, theirs.message)


@pytest.mark.engines("podman")
def test_a_network_in_use_is_neither_removed_nor_pruned(engine, gateway):
    name = unique()
    gateway.podman("network", "create", name)
    gateway.podman("create", "--network", name, IMAGE)
    assert "being used" in gateway.podman("network", "rm", name, check=False).stderr
    gateway.podman("network", "prune", "-f")
    engine.podman("network", "exists", name)


def test_what_the_engine_ignores_passes(gateway):
    body = {"Image": IMAGE, "Runtime": "runc", "HostConfig": {"NetworkMode": "none"}}
    assert gateway.api.post("/containers/create?colour=blue", body).status == 201
    (create,) = gateway.tap.find("POST", "/containers/create")
    assert "colour" not in create.query and "Runtime" not in create.json()
    assert gateway.api.post("/containers/create", body | {"Runtime": "other"}).rule == "runtime"
    connection = gateway.api.connection()
    connection.request("GET", "/events?type=remove")
    assert connection.getresponse().status == 200
    connection.close()


@DOCKER
def test_a_umask_of_zero_arrives(gateway):
    created(gateway, [], Umask=0)
    assert gateway.tap.find("POST", "/containers/create")[0].json()["HostConfig"]["Umask"] == 0


@DOCKER
def test_a_network_name_may_hold_a_space(gateway, other_gateway):
    name = f"{unique()} 01"
    gateway.docker("network", "create", name)
    container = gateway.sleeper("--network", name)
    assert gateway.docker("inspect", "-f", "{{.HostConfig.NetworkMode}}", container).out == name
    assert other_gateway.docker("network", "inspect", name, check=False).returncode != 0
    gateway.docker("rm", "-f", container)
    assert gateway.docker("network", "rm", name).out == name


@DOCKER
def test_leaving_no_swarm_gives_the_engines_answer(engine, gateway):
    with gateway.tap.sees_nothing():
        ours = gateway.api.post("/swarm/leave?force=true")
    theirs = engine.api.post("/swarm/leave?force=true")
    assert (ours.status, ours.message) == (theirs.status, theirs.message)


def test_a_subnet_without_a_mask_is_named_so(gateway):
    body = {"Name": unique(), "IPAM": {"Config": [{"Subnet": "10.1.2.0"}]}}
    assert '"10.1.2.0" has no mask' in gateway.api.post("/networks/create", body).message


def test_the_hosts_user_namespace_is_refused(gateway):
    for client in gateway.engine.clients:
        result = gateway.run("--userns=host", IMAGE, "true", client=client, check=False)
        assert "container-gateway: namespace: " in result.stderr


@pytest.mark.engines("podman5-rootless")
def test_keep_id_writes_the_users_files_under_the_guards(gateway, engine):
    gateway.write(".git/config")
    script = "id -u; touch /src/file; touch /src/.git/config || echo guarded"
    flags = ["--userns=keep-id", "-v", f"{gateway.project}:/src"]
    assert gateway.run(*flags, IMAGE, "sh", "-c", script).out.split() == [
        str(engine.uid),
        "guarded",
    ]
    assert (gateway.project / "file").stat().st_uid == engine.uid


@PODMAN
@pytest.mark.parametrize(
    "garbled", [reply({"message": "busy"}, 500), reply(b"{")], ids=["500", "200"]
)
def test_an_error_about_an_outside_container_does_not_read_as_independent(engine, gateway, garbled):
    ours = created(gateway, [])
    theirs = engine.podman("create", f"--network=container:{ours}", IMAGE).out
    gateway.tap.on_request = lambda request: garbled if theirs in request.path else None
    with gateway.tap.sees_nothing():
        assert gateway.libpod.delete(f"{LIBPOD}/containers/{ours}?depend=true").status >= 500
    engine.podman("rm", theirs)


@pytest.mark.engines("main-docker", "podman5")
@pytest.mark.parametrize("action", ["stop", "kill", "pause"])
def test_a_change_is_audited_before_the_engine_hears_of_it(engine, gateway, action):
    container, seen, arrived = gateway.sleeper(), [], threading.Event()
    path = f"/containers/{container}/{action}"

    def events():
        return [entry["event"] for entry in gateway.audit() if entry.get("path") == path]

    def look(request):
        if request.path == path:
            arrived.set()
            seen.extend(events())

    gateway.tap.on_request = look
    with gateway.api.connect() as connection:
        connection.sendall(wire("POST", path))
        assert arrived.wait(30)
    wait_for(lambda: state(engine, container) != "running")
    assert seen == ["forward"]
    wait_for(lambda: events() == ["forward", "change"])
    assert gateway.command("log").out.count(path) == 1

"""A project sees and touches only its own objects."""

import json
import time

import pytest

from harness import IMAGE, OWNER_LABEL, unique, wait_for


def create(endpoint, name=None, **fields):
    body = {"Image": IMAGE, "Cmd": ["true"], "HostConfig": {"NetworkMode": "none"}} | fields
    response = endpoint.api.post("/containers/create", body, query={"name": name or unique()})
    assert response.status == 201, response
    return response.json()["Id"]


def volumes(endpoint, **query):
    return {v["Name"] for v in endpoint.api.get("/volumes", query=query).json()["Volumes"] or []}


def networks(endpoint, **query):
    return {n["Name"] for n in endpoint.api.get("/networks", query=query).json()}


def containers(endpoint, **query):
    return [
        c["Id"] for c in endpoint.api.get("/containers/json", query=query | {"all": "1"}).json()
    ]


def test_objects_carry_both_labels(gateway, engine):
    name = unique()
    gateway.cli("network", "create", name)
    container = create(gateway, HostConfig={"NetworkMode": "none", "Binds": [f"{name}:/v"]})
    wanted = {
        OWNER_LABEL: str(gateway.project),
        "org.apache.magpie.project": str(gateway.project).replace("/", "-"),
    }
    for labels in (
        engine.api.get(f"/containers/{container}/json").json()["Config"]["Labels"],
        engine.api.get(f"/volumes/{name}").json()["Labels"],
        engine.api.get(f"/networks/{name}").json()["Labels"],
    ):
        assert wanted.items() <= labels.items()


def test_outside_objects_do_not_exist(gateway, other_gateway, engine):
    name, absent = unique(), unique()
    theirs = other_gateway.sleeper("--name", name, "-v", f"{name}:/v")
    other_gateway.cli("network", "create", name)
    their_exec = other_gateway.api.post(f"/containers/{theirs}/exec", {"Cmd": ["true"]}).json()[
        "Id"
    ]
    ours = create(gateway)
    attempts = [
        ("GET", f"/containers/{name}/json", None),
        ("GET", f"/containers/{theirs}/json", None),
        ("GET", f"/containers/{theirs[:12]}/logs?stdout=1", None),
        ("GET", f"/containers/{theirs}/archive?path=/", None),
        ("GET", f"/containers/{theirs}/export", None),
        ("GET", "/containers/%25/json", None),
        ("POST", f"/containers/{theirs}/kill", None),
        ("POST", f"/containers/{theirs}/attach?stream=1&stdout=1", None),
        ("POST", f"/containers/{theirs}/exec", {"Cmd": ["true"]}),
        ("POST", f"/exec/{their_exec}/start", {}),
        ("GET", f"/exec/{their_exec}/json", None),
        ("DELETE", f"/containers/{name}?force=1", None),
        ("GET", f"/volumes/{name}", None),
        ("DELETE", f"/volumes/{name}", None),
        ("DELETE", f"/volumes/{name[:-2]}", None),
        ("GET", f"/networks/{name}", None),
        ("GET", "/networks/host", None),
        ("DELETE", f"/networks/{name}", None),
        ("POST", f"/networks/{name}/connect", {"Container": ours}),
        ("POST", "/containers/create", {"Image": IMAGE, "HostConfig": {"NetworkMode": name}}),
        (
            "POST",
            "/containers/create",
            {"Image": IMAGE, "HostConfig": {"PidMode": f"container:{name}"}},
        ),
    ]
    for method, target, body in attempts:
        with gateway.tap.sees_nothing():
            assert gateway.api.request(method, target, body).status == 404, target
    hidden, missing = (gateway.api.get(f"/containers/{n}/json").json() for n in (name, absent))
    assert (
        missing == engine.api.get(f"/containers/{absent}/json").json() or engine.name == "podman4"
    )
    assert json.dumps(hidden).replace(name, absent) == json.dumps(missing)
    assert containers(gateway) == [ours]
    assert gateway.api.get("/info").json()["Containers"] == 1
    assert name not in volumes(gateway) | networks(gateway)
    assert name in volumes(other_gateway) & networks(other_gateway)
    for client in engine.clients:
        assert gateway.cli("ps", "-aq", "--no-trunc", client=client).out == ours
        assert (
            gateway.cli(
                "stats", "--no-stream", "--format={{.Name}}", client=client, check=False
            ).out
            == ""
        )


def test_a_name_held_outside_is_a_conflict(gateway, other_gateway):
    name = unique()
    create(other_gateway, name, HostConfig={"Binds": [f"{name}:/v"], "NetworkMode": "none"})
    other_gateway.cli("network", "create", name)
    for target, body in (
        (f"/containers/create?name={name}", {"Image": IMAGE}),
        ("/containers/create", {"Image": IMAGE, "HostConfig": {"Binds": [f"{name}:/v"]}}),
        (f"/containers/{create(gateway)}/rename?name={name}", None),
        ("/volumes/create", {"Name": name}),
        ("/networks/create", {"Name": name}),
    ):
        response = gateway.api.post(target, body)
        assert response.status == 409, target
        assert "outside this project" in response.message
        assert "shared." in response.message


def test_label_filters_keep_their_meaning(gateway, other_gateway):
    made = {}
    for endpoint, labels in ((gateway, "a"), (gateway, "ab"), (other_gateway, "ab")):
        name, labelled = unique(), dict.fromkeys(labels, "1")
        endpoint.api.post("/volumes/create", {"Name": name, "Labels": labelled})
        endpoint.api.post("/networks/create", {"Name": name, "Labels": labelled})
        made[endpoint, labels] = (create(endpoint, Labels=labelled), name)
    container, name = made[gateway, "ab"]
    assert containers(gateway, filters={"label": ["a=1", "b=1"]}) == [container]
    assert volumes(gateway, filters={"label": ["b=1"]}) == {name}
    assert networks(gateway, filters={"label": ["a=1", "b=1"]}) == {name}
    assert containers(gateway, filters={"label": [f"{OWNER_LABEL}={other_gateway.project}"]}) == []
    assert (
        len(containers(gateway, filters={"label": {f"{OWNER_LABEL}={gateway.project}": False}}))
        == 2
    )


def test_events_are_the_projects_own(gateway, other_gateway):
    watcher = gateway.docker(
        "events", "--format={{json .}}", f"--since={int(time.time())}", background=True
    )
    names = {endpoint: unique() for endpoint in (other_gateway, gateway)}
    for endpoint, name in names.items():
        endpoint.docker("network", "create", name)
        endpoint.docker(
            "run", "--rm", "--name", name, "--network", name, "-v", f"{name}:/v", IMAGE, "true"
        )
        wait_for(lambda e=endpoint: not containers(e))
        endpoint.docker("network", "rm", name)
        endpoint.docker("volume", "rm", name)
    seen = []
    while not seen or seen[-1] not in (("volume", "destroy"), ("volume", "remove")):
        line = watcher.stdout.readline()
        assert names[other_gateway] not in line
        event = json.loads(line)
        seen.append((event["Type"], event["Action"]))
    assert {("volume", "create"), ("container", "start"), ("container", "die")} <= set(seen)
    assert seen.count(("container", "start")) == 1


def test_prune_takes_what_the_engine_would_take_from_this_project(
    make_gateway, other_gateway, engine
):
    kept, used, unused, theirs = (unique() for _ in range(4))
    gateway = make_gateway(f"shared: {{volumes: [{kept}]}}")
    for endpoint, name in ((gateway, kept), (gateway, unused), (other_gateway, theirs)):
        endpoint.cli("volume", "create", name)
    for endpoint, name in ((gateway, unused), (other_gateway, theirs)):
        endpoint.cli("network", "create", name)
    running = gateway.sleeper("-v", f"{used}:/v")
    spared = create(gateway, Labels={"keep": "1"})
    stopped = create(gateway, Volumes={"/anonymous": {}})
    their_container = create(other_gateway)
    (anonymous,) = volumes(gateway) - {kept, used, unused}

    assert stopped not in gateway.cli("container", "prune", "-f", "--filter=until=1h").out
    assert stopped in gateway.cli("container", "prune", "-f", "--filter=label!=keep").out
    assert set(containers(gateway)) == {running, spared}
    assert anonymous in gateway.cli("volume", "prune", "-f").out
    if engine.version >= ((23,) if engine.is_docker else (6,)):
        assert unused in volumes(gateway)
        gateway.cli("volume", "prune", "-af")
    assert volumes(gateway) == {kept, used}
    assert unused in gateway.cli("network", "prune", "-f").out
    assert containers(other_gateway) == [their_container]
    assert theirs in volumes(other_gateway) & networks(other_gateway)


def test_anonymous_volumes_stay_the_projects_and_go_with_rm(gateway, other_gateway, engine):
    before = volumes(engine)
    gateway.run("-v", "/scratch", IMAGE, "true")
    wait_for(lambda: volumes(engine) == before)
    container = gateway.cli(
        "create", "--network=none", "-v", "/data", IMAGE, "touch", "/data/f"
    ).out
    gateway.cli("start", "-a", container)
    gateway.cli("rm", container)
    gateway.stop()
    gateway.start()
    (left,) = volumes(gateway)
    assert volumes(other_gateway) == set()
    reader = gateway.sleeper("-v", f"{left}:/data")
    assert gateway.cli("exec", reader, "ls", "/data").out == "f"
    gateway.cli("rm", "-f", reader)
    gateway.cli("volume", "rm", left)


@pytest.mark.engines("main")
def test_shared_objects_may_be_used_but_not_removed(make_gateway, other_gateway):
    name = unique()
    other_gateway.cli("network", "create", name)
    theirs = other_gateway.sleeper("--name", name, "--network", name, "-v", f"{name}:/v")
    hidden = other_gateway.sleeper("--network", name)
    other_gateway.cli("exec", theirs, "touch", "/v/theirs")
    gateway = make_gateway(
        f"shared: {{containers: [{name}], volumes: [{name}], networks: [{name}]}}"
    )
    ours = gateway.sleeper("--network", name, "-v", f"{name}:/v")
    assert gateway.cli("exec", ours, "ls", "/v").out == "theirs"
    assert gateway.cli("exec", name, "echo", "hello").out == "hello"
    assert set(containers(gateway)) == {ours, theirs}
    assert containers(gateway, limit="1") == [ours]
    assert hidden not in gateway.api.get(f"/networks/{name}").text
    for method, target in (
        ("DELETE", f"/containers/{name}?force=1"),
        ("POST", f"/containers/{name}/kill"),
        ("DELETE", f"/volumes/{name}?force=1"),
        ("DELETE", f"/networks/{name}"),
    ):
        with gateway.tap.sees_nothing():
            assert gateway.api.request(method, target).rule == "shared-object"
    if gateway.engine.is_podman:
        chowned = gateway.podman("create", "-v", f"{name}:/v:U", IMAGE, check=False)
        assert "shared-object" in chowned.stderr


@pytest.mark.engines("podman")
def test_forced_removal_spares_outside_containers(gateway, engine):
    name = unique()
    gateway.podman("volume", "create", name)
    gateway.podman("network", "create", name)
    ours = create(gateway)
    outsiders = [
        engine.podman("create", flag, IMAGE).out
        for flag in (f"--volume={name}:/v", f"--network={name}", f"--network=container:{ours}")
    ]
    for command in (
        ("volume", "rm", "-f", name),
        ("network", "rm", "-f", name),
        ("rm", "--depend", ours),
    ):
        gateway.podman(*command, check=False)
    assert set(outsiders) <= set(containers(engine))
    engine.podman("rm", *outsiders)
    user = gateway.podman("create", f"--volume={name}:/v", IMAGE).out
    gateway.podman("volume", "rm", "-f", name)
    assert user not in containers(engine)


@pytest.mark.engines("podman")
def test_pods(gateway, other_gateway):
    name = unique()
    other_gateway.podman("pod", "create", "--infra=false", name)
    assert gateway.podman("pod", "ps", "-q").out == ""
    for command in (("pod", "rm", name), ("pod", "start", name), ("create", "--pod", name, IMAGE)):
        assert "no such pod" in gateway.podman(*command, check=False).stderr
    assert not gateway.tap.find("POST", "/pods/|/containers/") + gateway.tap.find("DELETE")
    assert (
        "outside this project"
        in gateway.podman("pod", "create", "--infra=false", name, check=False).stderr
    )
    assert name in other_gateway.podman("pod", "ps").out


def test_the_default_network_is_the_projects_own(gateway, other_gateway, engine):
    serve = ("sh", "-c", "httpd -h /bin; trap exit TERM; sleep 3600 & wait")
    server = gateway.docker("run", "-d", IMAGE, *serve).out
    settings = gateway.api.get(f"/containers/{server}/json").json()["NetworkSettings"]
    address = settings["Networks"]["bridge"]["IPAddress"]
    assert address
    # Docker 29 and Podman 6 have only the address of each network.
    legacy = "IPAddress" in engine.api.get(f"/containers/{server}/json").json()["NetworkSettings"]
    if legacy:
        assert settings["IPAddress"] == address
        assert settings["Gateway"] == settings["Networks"]["bridge"]["Gateway"]
    for client in engine.clients:
        shown = gateway.cli("inspect", server, client=client).out
        assert "magpie-default" not in shown
        assert json.loads(shown)[0]["HostConfig"]["NetworkMode"] == "bridge"
        assert not legacy or json.loads(shown)[0]["NetworkSettings"]["IPAddress"] == address
    (entry,) = gateway.api.get(
        "/containers/json", query={"filters": {"network": ["bridge"]}}
    ).json()
    assert entry["NetworkSettings"]["Networks"]["bridge"]["IPAddress"] == address
    bridge = gateway.api.get("/networks/bridge").json()
    assert (bridge["Name"], bridge["IPAM"]["Config"][0]["Gateway"]) == (
        "bridge",
        settings["Networks"]["bridge"]["Gateway"],
    )
    assert "bridge" in networks(gateway)
    assert gateway.api.delete("/networks/bridge").status == 403

    knock = ("run", "--rm", IMAGE, "sh", "-c", f"nc -w 2 {address} 80 -e true; echo $?")
    assert gateway.docker(*knock).out == "0"
    assert other_gateway.docker(*knock).out == "1"

    own = {"label": [f"{OWNER_LABEL}={gateway.project}"]}
    gateway.docker("stop", server)
    gateway.stop()
    assert len(networks(engine, filters=own)) == 1
    gateway.start()
    gateway.docker("start", server)
    gateway.docker("rm", "-f", server)
    gateway.stop()
    assert networks(engine, filters=own) == set()


@pytest.mark.engines("main")
def test_a_known_id_costs_no_look_up(gateway):
    container = gateway.sleeper("--name", name := unique())
    gateway.tap.clear()
    gateway.api.get(f"/containers/{container}/logs?stdout=1")
    gateway.api.get(f"/containers/{name}/json")
    assert len(gateway.tap.requests) == 2
    gateway.api.post(f"/containers/{name}/pause")
    gateway.api.post(f"/containers/{container[:12]}/unpause")
    assert [r.path.split("/")[2] for r in gateway.tap.changes] == [container, container]


@pytest.mark.engines("main")
def test_a_long_list_arrives_whole(gateway, engine):
    gateway.write("folder/file")
    padding = {"padding": '},{"Id":' * 4000}
    hosts = [{"Binds": [f"{gateway.project}/folder:/src"]}, {}]
    made = {create(gateway, Labels=padding, HostConfig=hosts[n % 3 > 0]) for n in range(9)}
    for api, target in ((gateway.api, ""), (gateway.libpod, "/v4.0.0/libpod"))[
        : 1 + engine.is_podman
    ]:
        entries = api.get(f"{target}/containers/json?all=true").json()
        assert {entry["Id"] for entry in entries} == made
        assert sorted(len(entry["Mounts"] or []) for entry in entries) == [0] * 6 + [1] * 3
        assert all(padding.items() <= entry["Labels"].items() for entry in entries)


@pytest.mark.engines("main")
def test_container_limit(make_gateway):
    gateway = make_gateway("limits: {containers: 2}")
    first, _ = create(gateway), create(gateway)
    with gateway.tap.sees_nothing():
        assert gateway.api.post("/containers/create", {"Image": IMAGE}).rule == "resource-limit"
    gateway.cli("rm", first)
    create(gateway)


@pytest.mark.engines("main")
def test_an_awkward_project_path(make_gateway):
    gateway, neighbour = make_gateway(name='a, "b"=* é'), make_gateway(name="a")
    create(neighbour)
    ours = create(gateway)
    assert containers(gateway) == [ours]

"""What the body rules rewrite or the policy grants, as the engine then reports it."""

import hashlib
import io
import json
import tarfile

import pytest

from harness import IMAGE, OWNER_LABEL, unique, wait_for

MKNOD, SYS_PTRACE = 1 << 27, 1 << 19
CAPABILITIES = ("awk", "/CapEff/ {print $2}", "/proc/self/status")


@pytest.fixture(scope="module")
def served(make_module_gateway):
    return make_module_gateway()


def clients(gateway):
    return ["docker", "podman"] if gateway.engine.is_podman else ["docker"]


def inspect(gateway, container):
    """The engine's own view, past the gateway."""
    return gateway.engine.api.get(f"/containers/{container}/json").json()


def create(gateway, *flags, image=IMAGE, client=None):
    return gateway.cli("create", *flags, image, "true", client=client).out.splitlines()[-1]


def commit_image(engine, changes, *, names=1):
    """An image made straight on the engine, as the user might have."""
    name = f"localhost/{unique('carrier')}"
    source = engine.cli("create", "--network=none", IMAGE, "true").out
    engine.cli("commit", *(f"--change={change}" for change in changes), source, f"{name}:0")
    engine.cli("rm", source)
    for number in range(1, names):
        engine.cli("tag", f"{name}:0", f"{name}:{number}")
    return name


def test_published_ports_stay_on_loopback(served):
    image = commit_image(served.engine, ["EXPOSE 82"]) + ":0"
    for client in clients(served):
        flags = ("-p", "80", "-P", "--expose", "81", image, "httpd", "-f", "-h", "/etc")
        result = served.cli("run", "-d", "--stop-signal=KILL", *flags, client=client)
        assert "loopback" in result.stderr
        ports = inspect(served, result.out)["NetworkSettings"]["Ports"]
        addresses = {port: [b["HostIp"] for b in bindings] for port, bindings in ports.items()}
        assert addresses == {f"{number}/tcp": ["127.0.0.1"] for number in (80, 81, 82)}


def test_the_default_network_is_the_projects_own(served):
    for client in clients(served):
        for flags in [], ["--network=bridge"]:
            created = inspect(served, create(served, *flags, client=client))
            [network] = created["NetworkSettings"]["Networks"]
            private = served.engine.rootless and client == "podman" and not flags
            assert network.startswith("pasta" if private else "magpie-default-")


@pytest.mark.engines("docker")
def test_a_link_still_resolves(served):
    name = unique("linked")
    served.docker("run", "-d", "--stop-signal=KILL", "--name", name, IMAGE, "httpd", "-f", "-h/etc")
    fetch = ("run", "--rm", "--link", f"{name}:web", IMAGE, "wget", "-qO-", "web/passwd")
    assert "root" in wait_for(lambda: served.docker(*fetch, check=False).out)


@pytest.mark.engines("main")
def test_several_networks_keep_their_names_and_aliases(served):
    names = [unique("net"), unique("net")]
    for name in names:
        served.docker("network", "create", name)
    container = served.sleeper(*(f"--network=name={n},alias=web" for n in names), client="docker")
    networks = inspect(served, container)["NetworkSettings"]["Networks"]
    assert sorted(networks) == sorted(names)
    assert all("web" in endpoint["Aliases"] for endpoint in networks.values())


def test_mknod_is_dropped(served):
    for client in clients(served):
        result = served.run("--cap-add=MKNOD", IMAGE, *CAPABILITIES, client=client)
        assert int(result.out, 16) and not int(result.out, 16) & MKNOD
        assert "MKNOD" in result.stderr


def test_cidfile_works_and_the_engine_never_deletes_it(served):
    for client in clients(served):
        path = served.project / unique("cid")
        container = create(served, "--network=none", "--cidfile", path, client=client)
        assert str(path) not in json.dumps(inspect(served, container))
        served.engine.api.delete(f"/containers/{container}")
        assert path.read_text().strip() == container


@pytest.mark.engines("podman")
def test_the_engines_variables_stay_out(served):
    """The service runs with PATH set, which is what each of these would copy."""

    def path_in(endpoint, image, variables=()):
        body = {"Image": image, "Cmd": ["true"], "Env": variables}
        response = endpoint.api.post(
            "/containers/create", body | {"HostConfig": {"NetworkMode": "none"}}
        )
        assert response.status == 201, response
        config = inspect(served, response.json()["Id"])["Config"]
        if endpoint is served.engine:
            endpoint.api.delete(f"/containers/{response.json()['Id']}")
        assert config["Image"] == image
        return dict(entry.split("=", 1) for entry in config["Env"]).get("PATH")

    of_service = path_in(served.engine, IMAGE, ["PATH"])
    assert of_service != path_in(served.engine, IMAGE)
    assert path_in(served, IMAGE, ["PATH"]) != of_service
    with served.tap.sees_nothing():
        assert (
            served.api.post("/containers/create", {"Image": IMAGE, "Env": ["*"]}).rule == "env-host"
        )

    image = load_image(served, {"Env": ["PATH"]})
    assert path_in(served.engine, image) == of_service
    assert path_in(served, image) != of_service


def load_image(gateway, config, annotations=None):
    """An empty OCI image, with settings that no builder would write."""
    name = f"localhost/{unique('crafted')}:1"
    files = {"oci-layout": b'{"imageLayoutVersion": "1.0.0"}'}

    def blob(kind, content):
        digest = hashlib.sha256(content).hexdigest()
        files[f"blobs/sha256/{digest}"] = content
        media_type = f"application/vnd.oci.image.{kind}"
        return {"mediaType": media_type, "digest": f"sha256:{digest}", "size": len(content)}

    layer = blob("layer.v1.tar", tar_of({"name": name.encode()}))
    rootfs = {"type": "layers", "diff_ids": [layer["digest"]]}
    description = {"os": "linux", "config": config, "rootfs": rootfs}
    manifest = {
        "schemaVersion": 2,
        "config": blob("config.v1+json", json.dumps(description).encode()),
        "layers": [layer],
        "annotations": annotations,
    }
    entry = blob("manifest.v1+json", json.dumps(manifest).encode())
    entry["annotations"] = {"org.opencontainers.image.ref.name": name}
    files["index.json"] = json.dumps({"schemaVersion": 2, "manifests": [entry]}).encode()
    response = gateway.engine.api.post("/images/load", body=tar_of(files))
    assert response.status == 200, response
    return name


def tar_of(files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as writer:
        for path, content in files.items():
            entry = tarfile.TarInfo(path)
            entry.size = len(content)
            writer.addfile(entry, io.BytesIO(content))
    return archive.getvalue()


@pytest.mark.engines("podman")
def test_an_images_annotations_never_reach_the_runtime(served):
    harmless = load_image(served, {}, {"org.opencontainers.image.title": "a"})
    active = load_image(served, {}, {"run.oci.hooks.stdout": str(served.outside / "file")})
    for client in clients(served):
        create(served, "--network=none", image=harmless, client=client)
        result = served.cli("create", "--network=none", active, "true", client=client, check=False)
        if served.engine.name == "podman4":
            assert "container-gateway: annotations: " in result.stderr
        else:
            assert "run.oci" not in served.engine.podman("inspect", result.out).out


@pytest.mark.engines("podman")
def test_a_pod_without_a_network_does_not_lead_to_the_shared_bridge(served):
    pod = served.podman("pod", "create", "--infra=false").out
    [network] = inspect(served, create(served, "--pod", pod))["NetworkSettings"]["Networks"]
    assert network.startswith("pasta" if served.engine.rootless else "magpie-default-")


def test_an_image_keeps_its_name_and_variables_but_not_our_labels(served):
    labels = [f"LABEL {OWNER_LABEL}=/other", "LABEL org.apache.magpie.internal=/other"]
    name = commit_image(served.engine, ["ENV A=1", "ENV B=1", *labels], names=2)
    for client in clients(served):
        for image in f"{name}:0", f"{name}:1":
            container = create(served, "--network=none", "-eB=2", image=image, client=client)
            config = inspect(served, container)["Config"]
            assert config["Image"] == image or served.engine.name == "podman4"
            assert {"A=1", "B=2"} <= set(config["Env"])
            assert config["Labels"][OWNER_LABEL] == str(served.project)
            assert not config["Labels"]["org.apache.magpie.internal"]


@pytest.mark.engines("main")
def test_a_grant_works_until_it_is_taken_back(make_gateway):
    gateway = make_gateway("allow: {capabilities: [SYS_PTRACE], devices: [/dev/zero]}")
    flags = ("--network=none", "--cap-add=SYS_PTRACE", "--device=/dev/zero:/dev/granted")
    script = ("sh", "-c", 'test -c /dev/granted && exec "$@"', "-", *CAPABILITIES)
    container = gateway.cli("create", *flags, IMAGE, *script).out
    assert int(gateway.cli("start", "-a", container).out, 16) & SYS_PTRACE
    gateway.reload("allow: {devices: [/dev/zero]}")
    with gateway.tap.sees_nothing():
        assert gateway.api.post(f"/containers/{container}/start").rule == "cap-add"


@pytest.mark.engines("main")
def test_limits_are_defaults_and_ceilings(make_gateway):
    gateway = make_gateway("limits: {memory: 64m, cpus: 64, pids: 100}")
    for client in clients(gateway):
        container = create(gateway, "--network=none", client=client)
        [sent] = gateway.tap.find("POST", "/containers/create")[-1:]
        assert all(str(number).encode() in sent.body for number in (64 << 20, 6400000, 100))
        for flag in "--memory=65m", "--cpus=65", "--pids-limit=101":
            for command in ("create", flag, IMAGE, "true"), ("update", flag, container):
                result = gateway.cli(*command, client=client, check=False)
                assert "container-gateway: resource-limit: " in result.stderr, command


@pytest.mark.engines("main")
def test_commit_blanks_the_owner(served):
    name = f"localhost/{unique('committed')}:1"
    served.docker("commit", create(served, "--network=none"), name)
    labels = served.engine.api.get(f"/images/{name}/json").json()["Config"]["Labels"]
    assert not labels.get(OWNER_LABEL)


@pytest.mark.engines("podman")
def test_a_tmpfs_over_a_bind_does_not_copy_hidden_files(make_gateway):
    gateway = make_gateway("hidden-paths: [config/secret]")
    gateway.write("config/secret", "hidden")
    bind = ("-v", f"{gateway.project}:/src")
    show = (IMAGE, "sh", "-c", "touch /src/config/new && ls /src/config")
    donor = create(gateway, "--network=none", *bind)
    for client in clients(gateway):
        for flags in (
            (*bind, "--tmpfs", "/src/config:tmpcopyup"),
            (*bind, "--mount", "type=tmpfs,dst=/src/config,tmpfs-size=1m"),
            ("--volumes-from", donor, "--tmpfs", "/src/config"),
        ):
            assert gateway.run(*flags, *show, client=client).out == "new", flags
    if gateway.engine.name == "podman5":
        pod = gateway.podman("pod", "create", "--network=none", *bind).out
        result = gateway.podman("run", "--pod", pod, "--tmpfs", "/src/config", *show, check=False)
        assert result.out == "new" or "container-gateway: " in result.stderr, result.output

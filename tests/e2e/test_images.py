"""The shared image store: a project changes only the tags that it made."""

import base64
import json
import secrets

import pytest

from harness import IMAGE, OWNER_LABEL, unique
from image_tools import (
    LOGIN,
    archive,
    entries,
    image_id,
    link,
    make_image,
    new_tag,
    registry,
    remote,
    upload,
)

LIBPOD = "/v4.0.0/libpod"


def tag(endpoint, source, name):
    repo, _, version = name.rpartition(":")
    return endpoint.api.post(f"/images/{source}/tag", query={"repo": repo, "tag": version})


def saved(endpoint, name):
    response = endpoint.api.get("/images/get", query={"names": name})
    assert response.status == 200, response
    return response.body


def test_no_route_moves_or_removes_a_tag_of_the_user(engine, gateway):
    theirs, mine = new_tag(), new_tag()
    make_image(gateway, theirs)
    usurper = saved(gateway, theirs)
    their_id, my_id = make_image(engine, theirs), make_image(gateway, mine)
    container = gateway.api.post("/containers/create", {"Image": IMAGE}).json()["Id"]
    context = archive({"Dockerfile": f"FROM {IMAGE}\nLABEL a=b\n"})
    with gateway.tap.sees_nothing():
        attempts = [
            tag(gateway, mine, theirs),
            upload(gateway, "/images/create", archive({"a": "b"}), fromSrc="-", repo=theirs),
            upload(gateway, "/images/load", usurper),
            upload(gateway, "/build", context, t=theirs),
            gateway.api.post("/commit", query={"container": container, "repo": theirs}),
            gateway.api.delete(f"/images/{theirs}"),
            gateway.api.delete(f"/images/{their_id}?force=1"),
            gateway.api.delete(f"/images/{their_id[7:19]}"),
        ]
        if engine.is_podman:
            short = theirs.removeprefix("localhost/")
            attempts += [
                tag(gateway, mine, short),
                gateway.libpod.post(f"{LIBPOD}/images/{theirs}/untag"),
                gateway.libpod.delete(f"{LIBPOD}/images/remove?images={mine}&images={short}"),
                upload(gateway, f"{LIBPOD}/images/import", archive({"a": "b"}), reference=short),
            ]
    assert [attempt.rule for attempt in attempts] == ["image-tag"] * len(attempts), attempts
    assert (image_id(engine, theirs), image_id(engine, mine)) == (their_id, my_id)


def test_a_tag_that_the_user_moved_is_no_longer_the_projects(engine, gateway, other_gateway):
    name = new_tag()
    make_image(gateway, name)
    assert other_gateway.api.delete(f"/images/{name}").rule == "image-tag"
    assert make_image(gateway, name) == image_id(engine, name)
    make_image(engine, name)
    assert gateway.api.delete(f"/images/{name}").rule == "image-tag"


def test_removal_by_id_spares_what_is_shared(engine, gateway):
    mine, theirs, lent = new_tag(), new_tag(), new_tag()
    both = make_image(gateway, mine)
    tag(engine, mine, theirs)
    assert gateway.api.delete(f"/images/{both}?force=1").rule == "image-tag"
    assert gateway.api.delete(f"/images/{mine}?force=1").status == 200
    assert (image_id(engine, mine), image_id(engine, theirs)) == (None, both)

    untagged = make_image(engine)
    assert tag(gateway, untagged, lent).status == 201
    assert gateway.api.delete(f"/images/{lent}").rule == "image-tag"
    assert image_id(engine, untagged)
    assert gateway.api.delete(f"/images/{new_tag()}").status == 404


def test_force_stops_at_the_users_containers(engine, gateway):
    name = new_tag()
    make_image(gateway, name)
    theirs = engine.api.post("/containers/create", {"Image": name, "Cmd": ["x"]}).json()["Id"]
    refused = gateway.cli("rmi", "--force", name, check=False)
    assert "a container outside this project" in refused.stderr
    assert engine.api.delete(f"/containers/{theirs}").status == 204
    gateway.cli("create", "--network=none", name, "x")
    gateway.cli("rmi", "--force", name)
    assert image_id(engine, name) is None


def test_prune_takes_only_the_projects_images(engine, gateway):
    kept = [make_image(engine), make_image(engine, new_tag()), make_image(gateway, new_tag())]
    gateway.cli("create", "--network=none", kept[-1], "x")
    dangling, tagged = make_image(gateway), make_image(gateway, new_tag())
    gateway.cli("image", "prune", "--force", "--filter", "until=24h")
    assert image_id(engine, dangling)
    assert dangling[7:] in gateway.cli("image", "prune", "--force").out
    assert (image_id(engine, dangling), image_id(engine, tagged)) == (None, tagged)
    gateway.cli("image", "prune", "--force", "--all")
    assert image_id(engine, tagged) is None
    assert all(image_id(engine, image) for image in [*kept, IMAGE])


@pytest.mark.engines("main-docker")
def test_system_prune_leaves_the_build_cache(engine, gateway):
    theirs, mine = make_image(engine), make_image(gateway)
    gateway.docker("system", "prune", "--force")
    assert (image_id(engine, theirs), image_id(engine, mine)) == (theirs, None)
    assert not gateway.tap.find("POST", "prune")


@pytest.mark.engines("podman")
def test_podman_removes_all_and_untags(engine, gateway):
    theirs, mine, second = make_image(engine), new_tag(), new_tag()
    assert gateway.libpod.delete(f"{LIBPOD}/images/remove").status == 200
    gateway.podman("rmi", "--all")
    image = make_image(gateway, mine)
    gateway.podman("tag", IMAGE, second)
    gateway.podman("untag", mine)
    assert (image_id(engine, mine), image_id(engine, image)) == (None, image)
    gateway.podman("rmi", "--all")
    assert [image_id(engine, name) for name in (image, second)] == [None, None]
    assert image_id(engine, theirs) and image_id(engine, IMAGE)


@pytest.mark.engines("podman5")
def test_a_manifest_list_of_the_user_keeps_its_name(engine, gateway):
    name = new_tag()
    engine.podman("manifest", "create", name)
    assert tag(gateway, IMAGE, name).status >= 400
    assert gateway.podman("rmi", name, check=False).returncode != 0
    engine.podman("manifest", "exists", name)
    engine.podman("manifest", "rm", name)


@pytest.mark.engines("main")
def test_official_names_and_writable_ones(engine, make_gateway):
    listed = unique("team")
    gateway = make_gateway(f"images: {{writable: ['{listed}/*', 'redis:test']}}", name="My App")
    for name in ("postgres:16", "docker.io/library/postgres:16", "library/postgres:16"):
        assert tag(gateway, IMAGE, name).rule == "image-tag"
    assert tag(gateway, IMAGE, "team/postgres:16").status == (403 if engine.is_podman else 201)
    assert tag(gateway, IMAGE, "redis:test").status == 201

    project = "LABEL com.docker.compose.project="
    cases = [
        (f"{listed}/app:1", "LABEL a=b", 200),
        ("myapp-web:1", project + "myapp", 200),
        ("myapp-two-web:1", project + "myapp-two", 403),
        ("myapp-tool:1", "LABEL a=b", 403),
    ]
    for name, change, status in cases:
        make_image(engine, name, changes=change)
        assert gateway.api.delete(f"/images/{name}").status == status, name


def test_commit_leaves_no_owner_in_the_image(engine, gateway, other_gateway):
    name = new_tag()
    container = gateway.cli("create", "--network=none", IMAGE).out
    assert other_gateway.api.post("/commit", query={"container": container}).status == 404
    forged = {"container": container, "changes": f"LABEL {OWNER_LABEL}=/elsewhere"}
    assert gateway.api.post("/commit", query=forged).rule == "label-check"
    gateway.cli("commit", "--change", "LABEL kept=yes", container, name)
    labels = engine.api.get(f"/images/{name}/json").json()["Config"]["Labels"]
    assert labels["kept"] == "yes" and not labels.get(OWNER_LABEL)
    gateway.cli("rmi", name)


@pytest.mark.engines("main")
def test_nothing_names_the_hosts_files(engine, gateway):
    secret = gateway.outside / "secret.tar"
    with gateway.tap.sees_nothing():
        rules = [
            gateway.api.post(f"/images/create?fromSrc={secret}").rule,
            gateway.api.post("/images/create?fromImage=oci&tag=x").rule,
            gateway.api.post(f"/images/create?fromImage=docker-archive:{secret}").rule,
            gateway.api.get(f"/images/get?names=dir:{secret}").rule,
            tag(gateway, IMAGE, "dir:x").rule,
        ]
        assert rules == ["host-path", *["image-reference"] * 4]
        if engine.is_podman:
            pushed = gateway.api.post(f"/images/{IMAGE}/push?destination=dir:{secret}")
            assert pushed.rule == "denied-query"
            assert gateway.libpod.post(f"{LIBPOD}/images/import?URL={secret}").rule
            for path in ("images/scp/a", "local/build", "local/images/load", "manifests/a"):
                assert gateway.libpod.post(f"{LIBPOD}/{path}").rule == "denied-endpoint"


def test_load_sets_only_the_tags_that_were_judged(engine, gateway):
    name, theirs = new_tag(), new_tag()
    image, their_id = make_image(engine, name), make_image(engine, theirs)
    files = entries(saved(engine, name))
    assert upload(gateway, "/images/load", archive(files)).status == 200, "it moves nothing"
    assert gateway.api.delete(f"/images/{name}").rule == "image-tag"
    engine.api.delete(f"/images/{name}")

    manifest = files["manifest.json"].decode()
    stolen = manifest.replace(name, theirs)
    hostile = [
        [*files.items(), ("./manifest.json", stolen)],
        [*files.items(), ("here", link(".")), ("here/manifest.json", stolen)],
        {**files, "manifest.json": link("other.json"), "other.json": stolen},
        {**files, "manifest.json": stolen.replace("RepoTags", "repotags")},
        {**files, "manifest.json": stolen.replace("RepoTags", "RepoTag\\u017f")},
        {**files, "blobs/x": link("../../etc/passwd")},
        {**files, "../x": ""},
    ]
    with gateway.tap.sees_nothing():
        for case in hostile:
            assert upload(gateway, "/images/load", archive(case)).rule, case
        for broken in (b"", b"not an archive", archive(files)[:700], archive({"a": "b"})):
            response = upload(gateway, "/images/load", broken)
            assert response.status == 400 if engine.is_podman else "error" in response.json()

    assert upload(gateway, "/images/load", archive(files, "gz")).status == 200
    assert (image_id(engine, name), image_id(engine, theirs)) == (image, their_id)
    assert gateway.api.delete(f"/images/{name}").status == 200


@pytest.mark.engines("podman")
def test_podman_loads_an_oci_archive(engine, gateway):
    name, file = new_tag(), gateway.project / "image.tar"
    make_image(gateway, name)
    gateway.podman("save", "--format=oci-archive", "-o", file, name)
    gateway.podman("rmi", name)
    gateway.podman("load", "-i", file)
    gateway.podman("rmi", name)
    make_image(engine, name)
    assert "image-tag" in gateway.podman("load", "-i", file, check=False).stderr


def test_pull_and_push(engine, make_gateway):
    with registry(engine) as host:
        gateway = make_gateway(
            f"{{allow: {{push: ['{host}/team/*']}}, images: {{pull: ['{host}/team/*']}}}}"
        )
        name, other = f"{host}/team/app:1", f"{host}/other/app:1"
        first = make_image(gateway, name)
        remote(gateway, "push", name)
        gateway.cli("tag", name, other)
        assert "image-push" in remote(gateway, "push", other, check=False).output
        gateway.cli("rmi", name, other)
        assert "image-pull" in remote(gateway, "pull", other, check=False).output
        assert gateway.api.get("/images/search?term=elsewhere.test/a").rule == "image-pull"

        remote(gateway, "pull", name)
        assert image_id(engine, name) == first
        make_image(gateway, name)
        remote(gateway, "pull", name)
        assert image_id(engine, name) == first

        theirs = make_image(engine, name)
        assert "kept the local" in remote(gateway, "pull", name).output
        assert image_id(engine, name) == theirs


def test_only_the_clients_credentials_are_used(engine, make_gateway):
    stored = engine.directory / "home/.docker/config.json"
    with registry(engine, private=True) as host:
        gateway = make_gateway(f"allow: {{push: ['{host}/*']}}")
        name = f"{host}/{unique('app')}:1"
        make_image(gateway, name)
        auths = {host: {"auth": base64.b64encode(":".join(LOGIN).encode()).decode()}}
        stored.parent.mkdir(exist_ok=True)
        stored.write_text(json.dumps({"auths": auths}))
        try:
            assert remote(gateway, "push", name, check=False).returncode != 0
            if engine.is_podman:  # straight to the engine, the stored login is used
                remote(engine, "push", name)
            login = ("login", "-u", LOGIN[0], "--password-stdin", host)
            remote(gateway, *login, input=LOGIN[1])
            remote(gateway, "push", name)
            gateway.cli("rmi", name)
            remote(gateway, "pull", name)
            gateway.cli("rmi", name)
            gateway.write("Dockerfile", f"FROM {name}\nLABEL a={secrets.token_hex(4)}\n")
            classic = {"DOCKER_BUILDKIT": "0"}
            remote(gateway, "build", ".", env=classic)
            gateway.cli("image", "prune", "--force")
            gateway.cli("rmi", name, check=False)

            gateway.cli("logout", host)
            assert image_id(engine, name) is None
            assert remote(gateway, "pull", name, check=False).returncode != 0
            assert remote(gateway, "build", ".", env=classic, check=False).returncode != 0
            assert image_id(engine, name) is None
        finally:
            stored.unlink()

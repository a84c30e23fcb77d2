"""Images with several variants, names with a digest, and what builds leave behind."""

import hashlib
import json
import secrets

import pytest

from harness import IMAGE, OWNER_LABEL, tool, unique
from image_tools import archive, image_id, link, make_image, new_tag, registry, remote, upload

CONTAINERD = pytest.mark.engines("docker28-containerd")
STORES = pytest.mark.engines("docker26", "docker28", "docker28-containerd")
OCI = "application/vnd.oci.image."
OTHER = "linux/386"


def load_variants(engine, name, native=None, other=None, other_files=None):
    """Give the user an image for this machine and for OTHER. Both hold the test image's files."""
    blobs = {}

    def add(kind, content):
        content = content if isinstance(content, bytes) else json.dumps(content).encode()
        digest = hashlib.sha256(content).hexdigest()
        blobs[f"blobs/sha256/{digest}"] = content
        return {"mediaType": OCI + kind, "digest": f"sha256:{digest}", "size": len(content)}

    def listing(kind, **members):
        return {"schemaVersion": 2, "mediaType": OCI + kind, **members}

    def variant(architecture, config, files):
        platform = {"os": "linux", "architecture": architecture}
        own = archive({"variant": architecture, "mark": secrets.token_hex(8), **(files or {})})
        layers = [add("layer.v1.tar", t) for t in ((tool("base") / "image.tar").read_bytes(), own)]
        rootfs = {"type": "layers", "diff_ids": [layer["digest"] for layer in layers]}
        settings = add("config.v1+json", platform | {"config": config or {}, "rootfs": rootfs})
        manifest = listing("manifest.v1+json", config=settings, layers=layers)
        return add("manifest.v1+json", manifest) | {"platform": platform}

    here = engine.api.get("/version").json()["Arch"]
    variants = [variant(here, native, None), variant("386", other, other_files)]
    index = add("index.v1+json", listing("index.v1+json", manifests=variants))
    top = [index | {"annotations": {"io.containerd.image.name": name}}]
    files = {
        "oci-layout": '{"imageLayoutVersion":"1.0.0"}',
        "index.json": json.dumps(listing("index.v1+json", manifests=top)),
    }
    assert "Loaded image" in upload(engine, "/images/load", archive(files | blobs)).text


def dangling(engine):
    return set(engine.docker("images", "--quiet", "--no-trunc", "-f", "dangling=true").out.split())


def pushed(engine, host):
    """Put a new image in the registry alone; returns its name with a tag, and with its digest."""
    name = f"{host}/{unique('app')}:1"
    make_image(engine, name)
    engine.docker("push", name)
    (by_digest,) = engine.api.get(f"/images/{name}/json").json()["RepoDigests"]
    engine.docker("rmi", name)
    return name, by_digest


@CONTAINERD
def test_removing_a_variant_spares_the_users_image(engine, gateway):
    theirs, mine = new_tag(), new_tag()
    load_variants(engine, theirs)
    gateway.docker("tag", theirs, mine)
    result = gateway.docker("rmi", "--force", f"--platform={OTHER}", mine, check=False)
    assert engine.run(f"--platform={OTHER}", "--pull=never", theirs, "cat", "/variant").out == "386"
    assert "image-tag" in result.stderr and "remove the whole tag" in result.stderr
    gateway.docker("rmi", mine)


@CONTAINERD
def test_the_variant_that_runs_is_the_one_that_is_judged(engine, gateway):
    name = new_tag()
    other = {"ExposedPorts": {"81/tcp": {}}, "Volumes": {"/data": {}}}
    native = {"ExposedPorts": {"80/tcp": {}}}
    load_variants(engine, name, native, other, {"app": link("/tmp")})
    container = gateway.docker("create", "-P", f"--platform={OTHER}", name, "true").out
    made = engine.api.get(f"/containers/{container}/json").json()
    assert list(made["HostConfig"]["PortBindings"]) == ["81/tcp"]
    assert gateway.api.get(f"/volumes/{made['Mounts'][0]['Name']}").status == 200

    bind = ["-v", f"{gateway.project}:/app/src"]
    gateway.run(*bind, name, "true")
    diverted = gateway.run(*bind, f"--platform={OTHER}", name, "true", check=False)
    assert "/app is a symbolic link" in diverted.stderr

    missing = gateway.api.post("/containers/create?platform=linux/s390x", {"Image": name})
    assert missing.status == 404


@CONTAINERD
def test_a_variants_labels_cannot_be_ours(engine, gateway):
    name, label = new_tag(), OWNER_LABEL.replace("project-root", "binds")
    load_variants(engine, name, other={"Labels": {label: "forged"}})
    container = gateway.docker("create", f"--platform={OTHER}", name, "true").out
    labels = engine.api.get(f"/containers/{container}/json").json()["Config"]["Labels"]
    assert labels[label] != "forged"


@CONTAINERD
def test_a_stored_variant_of_the_users_tag_can_be_pulled(engine, gateway):
    name = new_tag()
    load_variants(engine, name)
    assert "kept the local" in gateway.docker("pull", f"--platform={OTHER}", name).output
    assert "image-tag" in gateway.docker("pull", "--platform=linux/s390x", name, check=False).stderr


@STORES
def test_an_image_that_the_user_pulled_by_digest_stays(engine, gateway):
    with registry(engine) as host:
        name, by_digest = pushed(engine, host)
        engine.docker("pull", by_digest)
        theirs = image_id(engine, by_digest)
        for tag in (new_tag(), name):
            gateway.docker("tag", by_digest, tag)
            gateway.docker("rmi", tag, check=False)
        gateway.docker("pull", name)
        for command in (
            ("rmi", name),
            ("rmi", by_digest),
            ("rmi", "-f", theirs),
            ("image", "prune", "-af"),
        ):
            gateway.docker(*command, check=False)
        assert image_id(engine, by_digest) == theirs
        engine.docker("rmi", "-f", theirs)


@STORES
def test_the_project_removes_what_it_pulled_by_digest(engine, gateway):
    with registry(engine) as host:
        _, by_digest = pushed(engine, host)
        remote(gateway, "pull", by_digest)
        gateway.docker("rmi", by_digest)
        assert image_id(engine, by_digest) is None


@pytest.mark.engines("main", "docker28")
def test_a_build_that_adds_nothing_does_not_make_the_users_image_ours(engine, gateway):
    theirs, mine = make_image(engine), new_tag()
    upload(gateway, "/build", archive({"Dockerfile": f"FROM {theirs[7:]}\n"}), t=mine)
    assert image_id(engine, mine)
    gateway.cli("rmi", mine, check=False)
    gateway.cli("image", "prune", "-af")
    assert image_id(engine, theirs) == theirs
    engine.cli("rmi", "-f", theirs)


@STORES
@pytest.mark.parametrize("flags", [[], ["--provenance=false"]], ids=["provenance", "plain"])
def test_rebuilds_leave_no_more_dangling_images_than_without_the_gateway(engine, gateway, flags):
    def left_by(endpoint):
        name, before = new_tag(), dangling(engine)
        for version in ("one", "one", "two", "two"):
            gateway.write("Dockerfile", f"FROM {IMAGE}\nLABEL a={name}-{version}\n")
            endpoint.docker("build", *flags, "-t", name, gateway.project)
        return len(dangling(engine) - before)

    assert left_by(gateway) == left_by(engine)


@CONTAINERD
def test_a_replaced_image_goes_with_its_last_container(engine, gateway):
    name, before = new_tag(), dangling(engine)
    gateway.write("Dockerfile", f"FROM {IMAGE}\nLABEL a={name}\n")
    gateway.docker("build", "-t", name, ".")
    container = gateway.docker("create", "--network=none", name, "echo", "ran").out
    gateway.docker("build", "--label", "b=c", "-t", name, ".")
    assert gateway.docker("start", "--attach", container).out == "ran"
    gateway.docker("rm", container)
    assert dangling(engine) <= before

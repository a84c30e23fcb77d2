"""Builds outside BuildKit's gRPC: Docker's classic builder, Podman, and `version=2`."""

import json
import os
import secrets
import tarfile
import unicodedata
from pathlib import Path

import pytest

from harness import IMAGE, unique, wait_for
from image_tools import archive, entries, image_id, link, make_image, new_tag, upload

CLASSIC = {"DOCKER_BUILDKIT": "0"}
FROM = f"FROM {IMAGE}\n"


def build(gateway, text, *flags, client=None, **options):
    """Build the project with `text` as its Dockerfile; return the tag and the CLI's result."""
    name = new_tag()
    gateway.write("Dockerfile", text)
    flags = ("--network=none", "-t", name, *flags, ".")
    return name, gateway.cli("build", *flags, client=client, env=CLASSIC, **options)


def post(gateway, files, **query):
    return upload(
        gateway, "/build", archive({"Dockerfile": files} if type(files) is str else files), **query
    )


STAGES = f"""\
\ufeff# syntax=docker/dockerfile:1\r
ARG REPOSITORY={IMAGE.split(":")[0]}\r
ARG VERSION\r
from ${{REPOSITORY}}:${{VERSION:-test}} as base\r
ENV GREETING="hello there" \\\r
  # a comment inside\r
  PLACE=/work\r
WORKDIR $PLACE\r
CMD ["never"]\r
\r
FROM base AS maker\r
ARG WORD\r
RUN echo "$GREETING $WORD" >made\r
\r
FROM base\r
COPY --from=maker /work/made .\r
COPY --from={IMAGE} --chown=1:1 /etc/group .\r
COPY . context/\r
ENTRYPOINT ["sh", "-c", "cat made; ls -A context; echo $0"]\r
"""


def test_a_build_with_stages_and_arguments(engine, gateway):
    gateway.write(".dockerignore", "ignored\n.apache-magpie-local\n.gitignore\n")
    gateway.write("ignored")
    for client in engine.clients if engine.name == "podman5" else [engine.kind]:
        name, result = build(gateway, STAGES, "--build-arg", "WORD=you", client=client)
        assert f"Successfully tagged {name}" in result.stdout
        shown = gateway.run(name).out.splitlines()
        assert shown == ["hello there you", ".dockerignore", "Dockerfile", "sh"]
        again, result = build(gateway, STAGES, "--build-arg", "WORD=you", "-q", client=client)
        assert image_id(engine, again) == image_id(engine, name)
        assert result.out.removeprefix("sha256:") == image_id(engine, name)[7:]
        gateway.cli("rmi", name, again)


@pytest.mark.engines("main")
def test_the_context_arrives_unchanged(engine, gateway):
    names = ["é" * 90, unicodedata.normalize("NFD", "é"), os.fsdecode(b"\xff"), "d/" * 150 + "f"]
    files = {
        "Dockerfile": "FROM scratch\nCOPY . /\n",
        **{name: os.fsencode(name) for name in names},
        "link": link(names[1]),
        "program": {"mode": 0o4755},
    }
    layers = []
    for endpoint in (engine, gateway):
        name = new_tag()
        assert post(endpoint, files, t=name, nocache="1").status == 200
        saved = entries(engine.api.get(f"/images/{name}/get").body)
        layers.append(entries(saved[json.loads(saved["manifest.json"])[0]["Layers"][-1]]))
    assert layers[0] == layers[1]
    assert set(names) <= set(layers[1])


@pytest.mark.engines("main", "old")
def test_a_failed_build_sets_no_tag(engine, gateway):
    spoof = f"RUN echo {image_id(engine, IMAGE)[7:]}; head -c 2000 /dev/zero | tr '\\0' x; false\n"
    name, result = build(gateway, FROM + spoof, check=False)
    assert result.returncode != 0 and "x" * 2000 in result.output
    assert image_id(engine, name) is None


@pytest.mark.engines("main")
def test_a_tag_that_the_user_makes_during_the_build_stays(engine, gateway):
    name, context = new_tag(), archive({"Dockerfile": FROM + "LABEL a=b\n"})
    connection = gateway.api.connection()
    connection.putrequest("POST", f"/build?t={name}")
    connection.putheader("Content-Length", len(context))
    connection.endheaders(context[:100])
    wait_for(lambda: helpers(gateway), "the upload to begin")
    theirs = make_image(engine, name)
    connection.send(context[100:])
    assert b"container-gateway: image-tag" in connection.getresponse().read()
    connection.close()
    assert image_id(engine, name) == theirs


def helpers(gateway):
    pid = gateway.process.pid
    listed = gateway.exec("ps", "-o", "pid=,args=", "--ppid", pid, check=False).out
    return [line.split()[0] for line in listed.splitlines() if "gateway-tar" in line]


@pytest.mark.engines("main-docker")
def test_the_tar_helper_is_confined_and_ends_with_the_client(gateway):
    with gateway.api.connect() as connection:
        connection.sendall(b"POST /build HTTP/1.1\r\nHost: a\r\nContent-Length: 9999\r\n\r\n")
        helper = Path("/proc", wait_for(lambda: helpers(gateway))[0])
        if b"asan" not in gateway.binary.read_bytes():
            wait_for(lambda: "Seccomp:\t2" in (helper / "status").read_text(), "the filter")
        assert "NoNewPrivs:\t1" in (helper / "status").read_text()
        assert (helper / "environ").read_bytes() == b""
        wait_for(lambda: sorted(os.listdir(helper / "fd")) == list("01234"), "five descriptors")
    wait_for(lambda: not helper.exists(), "the helper to end")
    assert "libarchive" not in Path(f"/proc/{gateway.process.pid}/maps").read_text()


@pytest.mark.engines("main")
def test_the_query_cannot_reach_the_host(engine, gateway):
    refused = {
        "networkmode": ("host", "build-entitlement"),
        "remote": ("https://example.test/a.git", "denied-build-parameter"),
        "cgroupparent": ("/", "denied-build-parameter"),
        "securityopt": ('["seccomp=unconfined"]', "denied-build-parameter"),
        "t": ("dir:/tmp/x", "image-reference"),
        "labels": ('{"org.apache.magpie.project-root":"/"}', "label-check"),
        "dockerfile": ("https://example.test/Dockerfile", "containerfile"),
    }
    if engine.is_podman:
        refused |= {
            "volume": ("/:/host", "denied-build-parameter"),
            "nsoptions": ('[{"Name":"pid","Host":true}]', "namespace"),
            "secrets": ('["id=a,src=../../etc/shadow"]', "denied-build-parameter"),
            "setenv": ("HOME", "env-host"),
            "from": ("oci:/var/image", "image-reference"),
            "seccomp": ("unconfined", "denied-build-parameter"),
            "dockerfile": ("Dockerfile.in", "containerfile"),
        }
    with gateway.tap.sees_nothing():
        for key, (value, rule) in refused.items():
            assert post(gateway, FROM, **{key: value}).rule == rule, key
        assert post(gateway, FROM, dockerfile="/etc/passwd").status == 400
        assert post(gateway, {"Dockerfile": link("/etc/passwd")}).rule == "containerfile"
        assert "UTF-16" in post(gateway, {"Dockerfile": FROM.encode("utf-16")}).message
        assert post(gateway, {"Dockerfile": FROM, "a" * 4097: ""}).status == 400
        assert post(gateway, FROM + "#" * 2**20).status == 413
    linked = {"ci/Containerfile": FROM, "Dockerfile": link("ci/Containerfile")}
    assert b"Successfully built" in post(gateway, linked, networkmode="none").body


@pytest.mark.engines("podman")
def test_a_containerfile_cannot_reach_the_host(engine, gateway):
    refused = {
        "FROM docker-archive:/tmp/a.tar": "image-reference",
        "ARG A=oci\nARG B=${A}-archive\nFROM $B:/tmp/a.tar": "image-reference",
        FROM + "ENV A=dir\nCOPY --from=$A:/tmp/a / /": "image-reference",
        FROM + "RUN --mount=from=oci:/tmp/a,target=/a true": "image-reference",
        FROM + "RUN --net\\\nwork=host true": "build-entitlement",
        FROM + "ARG A=--network=host\nRUN --$A true": "containerfile",
        FROM + "COPY --chown=dir:/tmp/--from a /": "containerfile",
        FROM + "RUN --device=/dev/sda true": "containerfile",
        FROM + "RUN --mount=type=bind,target=/a,bind-propagation=z true": "containerfile",
        FROM + "ARG A=git\nADD https://example.test/a.$A /": "containerfile",
        FROM + 'RUN ["true"] <<E\nFROM dir:/tmp/a\nE': "containerfile",
        f"FROM {IMAGE} AS a\nONBUILD RUN --network=host true\nFROM a": "build-entitlement",
    }
    with gateway.tap.sees_nothing():
        for text, rule in refused.items():
            assert post(gateway, text).rule == rule, text
        for entry in (link("/etc/shadow"), {"type": tarfile.LNKTYPE, "linkname": "l"}):
            files = {"Dockerfile": FROM, "l": link("/etc/shadow"), "s": entry}
            assert post(gateway, files, secrets='["id=a,src=s"]').rule == "containerfile"
        if engine.name == "podman4":
            step = "RUN --mount=type=bind,source=l/etc,target=/a true"
            assert post(gateway, {"Dockerfile": FROM + step, "l": link("/")}).rule
            assert post(gateway, {"Dockerfile": FROM, ".dockerignore": link("/etc/shadow")}).rule


@pytest.mark.engines("podman")
def test_onbuild_of_a_base_image_is_judged(engine, gateway):
    harmless, hostile = new_tag(), new_tag()
    post(gateway, FROM + "ONBUILD COPY Dockerfile /copied\n", t=harmless)
    post(gateway, FROM + "ONBUILD COPY --from=dir:/tmp/a / /\n", t=hostile)
    assert "ONBUILD COPY --from=dir" in post(gateway, f"FROM {hostile}").message
    name, _ = build(gateway, f"FROM {harmless}\n")
    assert gateway.run(name, "cat", "/copied").out == f"FROM {harmless}"
    gateway.tap.clear()
    build(gateway, f"FROM {harmless}\n")
    assert not gateway.tap.find("GET", "/get"), "the answer is remembered"


@pytest.mark.engines("main", "podman4")
def test_steps_run_in_a_network_of_their_own(engine, gateway):
    text = FROM + f"RUN readlink /proc/self/ns/net # {secrets.token_hex(4)}\n"
    output = post(gateway, text).text
    assert "net:[" in output and "Successfully built" in output, output
    assert os.readlink(f"/proc/{engine.holder}/ns/net") not in output


@pytest.mark.engines("podman")
def test_podman_mounts_and_secrets(engine, gateway):
    gateway.write("lock", "locked")
    secret = gateway.write("../outside/token", "hush")
    text = f"""FROM unreachable.test/image AS unused
FROM {IMAGE} AS tools
RUN echo tool >/tool
FROM {IMAGE}
ENV CACHE=/var/cache
RUN --mount=type=cache,target=$CACHE/a,sharing=locked echo cached >$CACHE/a/f
RUN --mount=type=cache,target=/var/cache/a --mount=type=secret,id=token \\
    --mount=type=bind,source=lock,target=/lock --mount=from=tools,target=/tools \\
    echo $(cat /var/cache/a/f /run/secrets/token /lock /tools/tool) >/result
"""
    name, result = build(gateway, text, "--secret", f"id=token,src={secret}")
    assert result.out.splitlines()[-1] == image_id(engine, name)[7:]
    assert gateway.run(name, "cat", "/result").out == "cached hushlockedtool"


@pytest.mark.engines("podman5")
def test_podman_here_documents_and_variables(gateway):
    gateway.write("a b.txt", "added\n")
    text = f"""FROM --platform=$BUILDPLATFORM {IMAGE} AS base-linux
ONBUILD RUN echo triggered >/trigger
FROM base-$TARGETOS
ARG NAME="a b"
ADD ["$NAME.txt", "/added"]
COPY <<-'END' /script
\tfrom os import $path
\tEND
RUN <<A cat - /script /added /trigger >/result && echo $((1<2))
RUN --network=host false
A
"""
    name, _ = build(gateway, text)
    lines = ["RUN --network=host false", "from os import $path", "added", "triggered"]
    assert gateway.run(name, "cat", "/result").out.splitlines() == lines


@pytest.mark.engines("main")
def test_base_images_follow_the_pull_policy(engine, make_gateway):
    gateway = make_gateway("images: {pull: []}")
    with gateway.tap.sees_nothing():
        assert post(gateway, "FROM example.test/a").rule == "image-pull"
        assert post(gateway, FROM + "COPY --from=example.test/a / /").rule == "image-pull"
        assert post(gateway, f"FROM --platform=linux/mips {IMAGE}").rule == "image-tag"
    assert b"Successfully built" in post(gateway, FROM, pull="1").body


@pytest.mark.engines("main")
def test_the_egress_proxy_reaches_the_steps(engine, make_gateway):
    server = ("/bin/busybox", "httpd", "-f", "-p", "18899")
    engine.exec(*server, background=True)
    wait_for(lambda: engine.exec("curl", "-s", "127.0.0.1:18899", check=False).returncode == 0)
    gateway = make_gateway(flags=["--egress-port", "18899", "--egress-host", "proxy.test"])
    text = FROM + f"RUN echo proxy=$HTTPS_PROXY # {unique()}\n"
    assert "proxy=http://proxy.test:18899" in post(gateway, text, networkmode="none").text


@pytest.mark.engines("docker")
def test_buildkit_without_buildx(engine, gateway):
    name = new_tag()
    gateway.write("Dockerfile", FROM + "RUN --mount=type=tmpfs,target=/a echo built >/result\n")
    command = ("build", "--network=none", "-t", name, ".")
    result = gateway.old_docker(*command, env={"DOCKER_BUILDKIT": "1"}, check=False)
    if engine.name == "docker20":
        assert "DOCKER_BUILDKIT=0" in result.stderr
        return
    assert gateway.run(name, "cat", "/result").out == "built"
    gateway.docker("rmi", name)
    with gateway.tap.sees_nothing():
        assert post(gateway, FROM, version="2", networkmode="host").rule == "build-entitlement"
        outputs = [{"Type": "moby", "Attrs": {"name": IMAGE}}]
        assert post(gateway, FROM, version="2", outputs=outputs).rule == "denied-build-parameter"
    gateway.api.post("/build/cancel?id=theirs")
    assert not gateway.tap.find("POST", r"cancel\?id=theirs")

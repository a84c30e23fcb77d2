"""Real clients build through BuildKit, and are refused what reaches outside the project."""

import json
import re
import secrets
import signal
import subprocess

import pytest

from faults import is_sanitized, memory
from harness import IMAGE, unique, wait_for

both = pytest.mark.engines("docker")
current = pytest.mark.engines("main-docker")
FROM = f"FROM {IMAGE}\n"


def build(gateway, dockerfile, *flags, **options):
    gateway.write("Dockerfile", dockerfile)
    return gateway.docker("build", "--progress=plain", *flags, ".", **options)


def image_id(endpoint, tag):
    reply = endpoint.api.get(f"/images/{tag}/json")
    return reply.json()["Id"] if reply.status == 200 else None


def is_running(command):
    return subprocess.run(["pgrep", "-fx", command], capture_output=True, check=False).stdout


@both
def test_an_everyday_build(gateway):
    tag, word = unique(), unique()
    gateway.write("source.txt", "from the context")
    gateway.write("token", "hush")
    dockerfile = f"""FROM {IMAGE} AS first
ARG WORD
COPY source.txt /
RUN --mount=type=secret,id=token --mount=type=cache,target=/cache \\
    echo "$WORD $(cat /run/secrets/token) $(cat /source.txt)" >/result && echo "said $WORD"
FROM {IMAGE}
COPY --from=first /result /
"""
    flags = ["-t", tag, "-t", f"{tag}:2", f"--build-arg=WORD={word}", "--label=a=b"]
    flags += ["--secret=id=token,src=token", "--iidfile=id", "--metadata-file=metadata"]
    progress = build(gateway, dockerfile, *flags).stderr
    assert re.search(rf"#\d+ [\d.]+ said {word}", progress)
    assert f"naming to docker.io/library/{tag}:2" in progress
    assert gateway.run(tag, "cat", "/result").out == f"{word} hush from the context"

    identity = (gateway.project / "id").read_text()
    metadata = json.loads((gateway.project / "metadata").read_text())
    assert identity == image_id(gateway, f"{tag}:2") == metadata["containerimage.digest"]
    assert metadata["image.name"] == f"docker.io/library/{tag}:latest,docker.io/library/{tag}:2"
    assert ("buildx.build.provenance" in metadata) == (gateway.engine.version >= (26,))
    assert any(f"succeeded, named docker.io/library/{tag}" in str(line) for line in gateway.audit())

    assert "CACHED" in build(gateway, dockerfile, *flags).stderr
    gateway.docker("rmi", tag, f"{tag}:2")


@both
def test_an_image_without_a_name_is_the_projects(gateway):
    build(gateway, FROM + f"LABEL a={unique()}", "--iidfile=id")
    image = (gateway.project / "id").read_text()
    gateway.docker("rmi", image)
    assert image_id(gateway, image) is None


@both
def test_files_come_out_and_other_contexts_go_in(gateway):
    gateway.write("in", "content")
    build(gateway, "FROM scratch\nCOPY in /copied", "--output=type=local,dest=out")
    assert (gateway.project / "out/copied").read_text() == "content"
    archive = gateway.exec("tar", "-c", "Dockerfile", "in", text=False).stdout
    flags = ["--output=type=tar,dest=out.tar", "--network=none", "--add-host=a:10.0.0.1"]
    gateway.docker("buildx", "build", *flags, "-", input=archive, text=False)
    assert gateway.exec("tar", "-xOf", "out.tar", "copied").out == "content"


@current
def test_bake_links_its_targets(gateway):
    tags = [unique(), unique()]
    gateway.write("extra/file", "extra")
    gateway.write("base.Dockerfile", FROM + "RUN echo base >/base")
    gateway.write("Dockerfile", "FROM base\nCOPY --from=more file /")
    targets = {
        "base": {"dockerfile": "base.Dockerfile", "tags": tags[:1]},
        "app": {"contexts": {"base": "target:base", "more": "extra"}, "tags": tags[1:]},
    }
    gateway.write("docker-bake.json", json.dumps({"target": targets}))
    gateway.docker("buildx", "bake", "base", "app")
    assert gateway.run(tags[1], "cat", "/base", "/file").out == "base\nextra"
    assert image_id(gateway, tags[0])


@both
def test_compose_builds_its_services(gateway):
    name = unique()
    gateway.write("Dockerfile", FROM + "ARG WHO\nRUN echo $WHO >/who")
    services = {who: {"build": {"context": ".", "args": {"WHO": who}}} for who in ("a", "b")}
    gateway.write("compose.yaml", json.dumps({"name": name, "services": services}))
    gateway.compose("build")
    assert [gateway.run(f"{name}-{who}", "cat", "/who").out for who in services] == ["a", "b"]


@both
def test_a_failed_step_is_shown_and_names_nothing(gateway):
    tag = unique()
    result = build(gateway, FROM + "RUN echo why; exit 7", "-t", tag, check=False)
    assert result.returncode and "exit code: 7" in result.stderr
    assert image_id(gateway, tag) is None


@current
def test_the_error_of_a_very_long_dockerfile_is_shown(gateway):
    comments = "".join(f"# {secrets.token_hex(40)}\n" for _ in range(1000))
    result = build(gateway, FROM + comments + "MISSPELT a", check=False)
    assert "unknown instruction: MISSPELT" in result.stderr


@both
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL], ids=["interrupt", "kill"])
def test_ending_the_client_ends_the_step(gateway, how):
    step = f"sleep {int(unique()[2:], 16)}"
    gateway.write("Dockerfile", FROM + f"RUN {json.dumps(step.split())}")
    plugin = json.loads((gateway.home / ".docker/config.json").read_text())["cliPluginsExtraDirs"]
    client = gateway.exec(f"{plugin[0]}/docker-buildx", "build", ".", background=True)
    wait_for(lambda: is_running(step))
    client.send_signal(how)
    assert client.wait(60) != 0
    wait_for(lambda: not is_running(step))
    wait_for(lambda: any(re.search("was cancelled|failed", str(line)) for line in gateway.audit()))


@both
def test_refusals_are_printed_and_audited(gateway):
    cases = {
        "--network=host": "build-entitlement",
        "--allow=security.insecure": "build-entitlement",
        "--cgroup-parent=/": "cgroup-parent",
        "--cache-from=type=azblob,name=c": "denied-build-parameter",
        "--output=type=registry,name=127.0.0.1:1/app": "image-push",
        f"--tag={IMAGE}": "image-tag",
    }
    step, before = unique(), image_id(gateway, IMAGE)
    for flag, rule in cases.items():
        result = build(gateway, FROM + f"RUN echo {step}", flag, check=False)
        assert result.returncode and f"container-gateway: {rule}: " in result.stderr
        assert step not in result.stderr
    assert [line["rule"] for line in gateway.audit() if line.get("rule")] == list(cases.values())
    assert image_id(gateway, IMAGE) == before
    assert "denied-endpoint" in gateway.docker("buildx", "prune", "-f", check=False).stderr


@both
def test_a_step_cannot_take_the_hosts_network(gateway):
    result = build(gateway, FROM + "RUN --network=host true", check=False)
    assert result.returncode and re.search("not allowed|Unknown flag", result.stderr)


@current
def test_a_tag_that_the_user_takes_during_the_build_stays(gateway, engine):
    tag, step = unique(), f"sleep {int(unique()[2:], 16)}"
    client = build(gateway, FROM + f"RUN {step} || true", "-t", tag, background=True)
    sleeper = int(wait_for(lambda: is_running(step)))
    engine.docker("tag", IMAGE, tag)
    engine.exec("sh", "-c", f"kill {sleeper}")
    assert "container-gateway: image-tag: " in client.communicate(timeout=120)[0]
    assert image_id(engine, tag) == image_id(engine, IMAGE)


@current
def test_history_is_the_projects_own(gateway, other_gateway, engine):
    refs = {}
    for name, endpoint in {"own": gateway, "other": other_gateway, "user": engine}.items():
        folder = gateway.write(f"{name}/Dockerfile", FROM + f"RUN echo {unique(name)}").parent
        endpoint.docker("build", f"--metadata-file={folder}/metadata", folder)
        refs[name] = json.loads((folder / "metadata").read_text())["buildx.build.ref"].split("/")[2]
    gateway.stop()
    gateway.start()
    listed = gateway.docker("buildx", "history", "ls", "--no-trunc").out
    assert [name for name, ref in refs.items() if ref in listed] == ["own"]
    assert "own-" in gateway.docker("buildx", "history", "logs", refs["own"]).output
    assert refs["own"] in gateway.docker("buildx", "history", "inspect", refs["own"]).out
    for name in ("other", "user"):
        assert gateway.docker("buildx", "history", "logs", refs[name], check=False).returncode
        gateway.docker("buildx", "history", "rm", refs[name], check=False)
        assert refs[name] in engine.docker("buildx", "history", "ls", "--no-trunc").out


@both
def test_a_frontend_image_runs_only_where_it_is_confined(gateway):
    frontend = f"localhost/{unique()}"
    build(gateway, FROM + 'ENTRYPOINT ["sh", "-c", "exit 42"]', "-t", frontend)
    result = build(gateway, f"# syntax={frontend}\n{FROM}", check=False)
    if gateway.engine.version >= (26,):
        assert result.returncode and "exit code: 42" in result.stderr
    else:
        assert result.returncode == 0
        result = build(gateway, f"# syntax={frontend}\n{FROM}COPY --link a b", check=False)
        assert "a `# syntax=` line is not followed" in result.stderr


@current
@pytest.mark.parametrize("command", [["build", "."], ["bake", "a", "b"]], ids=["build", "bake"])
def test_a_large_context_passes_in_bounded_memory(make_gateway, command):
    """Targets that share a context send it inside a gRPC call."""
    gateway = make_gateway(tap=False)
    before, size = memory(gateway, "VmHWM"), 128 << 20
    with (gateway.project / "large").open("wb") as file:
        file.truncate(size)
    gateway.write(
        "Dockerfile", FROM + f"RUN --mount=target=/c stat -c 'size %s' /c/large #{unique()}"
    )
    gateway.write("docker-bake.json", '{"target": {"a": {}, "b": {"labels": {"b": "b"}}}}')
    result = gateway.docker("buildx", *command)
    assert f"size {size}" in result.stderr
    assert is_sanitized(gateway) or memory(gateway, "VmHWM") - before < 8 << 20


@both
def test_base_images_follow_the_pull_list(make_gateway):
    """Nothing listens on that port of the engine's own loopback."""
    gateway = make_gateway("images: {pull: ['127.0.0.1:1/listed/*']}")
    unlisted = build(gateway, "FROM 127.0.0.1:1/other/app", check=False)
    assert unlisted.returncode and "container-gateway: image-pull: " in unlisted.stderr
    assert "connection refused" not in unlisted.stderr
    assert "image-pull" in [line.get("rule") for line in gateway.audit()]
    if gateway.engine.version >= (26,):
        listed = build(gateway, "FROM 127.0.0.1:1/listed/app:1", check=False)
        assert "connection refused" in listed.stderr
        build(gateway, FROM + "RUN true")
        assert "image-pull" in build(gateway, FROM, "--pull", check=False).stderr


@current
def test_builds_get_the_egress_proxy(make_gateway, engine):
    port = 20000 + int(unique()[2:], 16) % 10000
    gateway = make_gateway(flags=["--egress=require", f"--egress-port={port}"])
    dockerfile = FROM + f'RUN echo "{unique()} proxy $HTTPS_PROXY"'
    assert "egress-required" in build(gateway, dockerfile, check=False).stderr
    engine.exec("busybox", "httpd", "-f", "-p", port, "-h", gateway.outside, background=True)
    wait_for(lambda: build(gateway, dockerfile, check=False).returncode == 0)
    assert re.search(rf"proxy http://\S+:{port}", build(gateway, dockerfile, "--no-cache").stderr)


@pytest.mark.engines("podman5")
def test_podman_says_what_to_use_instead(gateway):
    reply = gateway.api.post("/grpc", headers={"Connection": "Upgrade", "Upgrade": "h2c"})
    assert reply.rule == "denied-endpoint" and "DOCKER_BUILDKIT=0" in reply.message

"""Everyday tools work unchanged through the gateway, under the built-in policy."""

import json
import uuid

import pytest

from harness import unique, wait_for
from scenarios.libraries import RYUK_IMAGE, import_ryuk
from scenarios.table import CASES


@pytest.mark.parametrize(
    ("engine", "case"),
    [pytest.param(c.engine, c, id=f"{c.engine}-{c.client}-{c.job}") for c in CASES],
    indirect=["engine"],
)
def test_everyday_job(make_gateway, case):
    case.run(make_gateway(name=unique("app"), tap=False))


def java_ryuk_request(name, socket):
    """What Testcontainers for Java builds in RyukContainer. docker-java serialises its whole
    command object, so unset members are null and the name appears in the body too."""
    unset = """authConfig platform Hostname Domainname User AttachStdin AttachStdout AttachStderr
        PortSpecs Tty OpenStdin StdinOnce Healthcheck ArgsEscaped Entrypoint WorkingDir MacAddress
        OnBuild NetworkDisabled StopSignal StopTimeout Shell NetworkingConfig"""
    return dict.fromkeys(unset.split()) | {
        "name": name,
        "Image": RYUK_IMAGE,
        "Env": [],
        "Cmd": [],
        "Volumes": {},
        "ExposedPorts": {"8080/tcp": {}},
        "Labels": {"org.testcontainers": "true", "org.testcontainers.lang": "java"},
        "HostConfig": {
            "AutoRemove": True,
            "Privileged": True,
            "Binds": [f"{socket}:/var/run/docker.sock:rw"],
            "PortBindings": {"8080/tcp": [{"HostIp": "", "HostPort": ""}]},
            "ExtraHosts": [],
            "Links": [],
            "VolumesFrom": [],
        },
    }


@pytest.mark.engines("main")
@pytest.mark.parametrize("socket", ["/var/run/docker.sock", "the gateway's"])
def test_ryuk_reaps_this_project_only(engine, gateway, other_gateway, socket):
    import_ryuk(gateway)
    label = f"org.testcontainers.sessionId={uuid.uuid4()}"
    own, foreign, users = (owner.sleeper("-l", label) for owner in (gateway, other_gateway, engine))

    name = f"testcontainers-ryuk-{uuid.uuid4()}"
    body = java_ryuk_request(name, socket if socket[0] == "/" else gateway.docker_socket)
    created = gateway.api.post("/v1.44/containers/create", body, query={"name": name})
    assert created.status == 201, created
    assert "privileged" in " ".join(created.json()["Warnings"]).lower()
    assert gateway.api.post(f"/v1.44/containers/{name}/start").status == 204
    wait_for(lambda: "Started" in gateway.docker("logs", name).out, "Ryuk to start")
    (ryuk,) = json.loads(engine.docker("inspect", name).out)
    assert not ryuk["HostConfig"]["Privileged"]

    port = ryuk["NetworkSettings"]["Ports"]["8080/tcp"][0]["HostPort"]
    session = gateway.exec("socat", "-t60", "-", f"TCP:127.0.0.1:{port}", input=f"label={label}\n")
    assert session.out == "ACK"
    wait_for(lambda: engine.api.get(f"/containers/{own}/json").status == 404, "Ryuk to reap")
    for container in (foreign, users):
        by_id = gateway.docker("exec", name, "docker", "kill", container, check=False)
        assert "no such container" in by_id.stderr.lower()
        assert engine.api.get(f"/containers/{container}/json").json()["State"]["Running"]
    engine.remove(label)

"""A bind of the engine's socket gives a container the gateway."""

import json

import pytest

from binds_support import copy_in, create, created, remove
from harness import IMAGE, process

SOCKET = "/var/run/docker.sock"


def client_in(gateway):
    """Put Debian's curl and its libraries where a container can run them."""
    folder = gateway.project / "curl"
    libraries = [word for word in process.run(["ldd", "/usr/bin/curl"]).out.split() if "/" in word]
    folder.mkdir()
    process.run(["cp", "--dereference", "/usr/bin/curl", *libraries, folder])
    loader = next(folder.glob("ld-*")).name
    return lambda top: [f"{top}/{loader}", "--library-path", top, f"{top}/curl", "-s"]


def ask(gateway, container, curl, path, body=None):
    data = ["--json", json.dumps(body)] if body else []
    command = [*curl, "--unix-socket", SOCKET, *data, f"http://engine{path}"]
    return json.loads(gateway.cli("exec", "--user=1234", container, *command).out)


def test_the_engines_socket_becomes_the_gateway(gateway, other_gateway):
    curl = client_in(gateway)("/src/curl")
    other_gateway.sleeper()
    container = gateway.sleeper("-v", f"{SOCKET}:{SOCKET}", "-v", f"{gateway.project}:/src")
    for restarted in (False, True):
        if restarted:
            gateway.kill()
            gateway.start()
        if restarted and gateway.engine.name == "docker20":  # no link can be copied in safely
            gateway.cli("restart", container)
        assert [c["Id"] for c in ask(gateway, container, curl, "/containers/json")] == [container]
    escape = {"Image": IMAGE, "HostConfig": {"Binds": ["/:/host"]}}
    refusal = ask(gateway, container, curl, "/containers/create", escape)
    assert refusal["message"].startswith("container-gateway: bind-mount")
    mounts = gateway.api.get(f"/containers/{container}/json").json()["Mounts"]
    assert {(m["Source"], m["Destination"]) for m in mounts} == {
        (SOCKET, SOCKET),
        (str(gateway.project), "/src"),
    }


@pytest.mark.engines("main")
def test_every_name_of_the_socket(gateway):
    curl = client_in(gateway)("/curl")
    for source, flags in ((gateway.upstream, []), (gateway.docker_socket, ["--read-only"])):
        binds = ["-v", f"{source}:{SOCKET}", "-v", f"{gateway.project}/curl:/curl"]
        container = gateway.sleeper(*binds, *flags)
        assert "denied-endpoint" in ask(gateway, container, curl, "/secrets")["message"]
        remove(gateway, container)


@pytest.mark.engines("main")
def test_privileged_is_dropped_only_for_the_socket_alone(gateway):
    response = create(gateway, [f"{SOCKET}:{SOCKET}"], Privileged=True)
    assert any("not privileged" in warning for warning in response.json()["Warnings"])
    inspect = gateway.engine.api.get(f"/containers/{response.json()['Id']}/json").json()
    assert inspect["HostConfig"]["Privileged"] is False
    with gateway.tap.sees_nothing():
        for binds in ([], [f"{gateway.project}:/x"], [f"{SOCKET}:/s", f"{gateway.project}:/x"]):
            assert create(gateway, binds, Privileged=True).rule == "privileged"


def test_a_copy_cannot_reach_the_private_sockets(gateway):
    container = created(gateway, [f"{SOCKET}:{SOCKET}"])
    response = copy_in(gateway, container, "/dev/.container-gateway/sockets", {"planted": "x"})
    assert response.status >= 400
    assert not list(gateway.home.rglob("planted"))
    assert list(gateway.home.rglob("nested/docker.sock"))

"""Finding engines. Each gateway has a scratch home, and its engine's namespaces and /run."""

import json
import os
import signal
from pathlib import Path

import pytest

from harness import IMAGE, wait_for
from harness.process import SYSTEM_PATH
from test_lifecycle import has_ended

WITHOUT_PODMAN = {"PATH": "/nonexistent"}


@pytest.fixture
def project(make_gateway):
    gateway = make_gateway(start=False, tap=False)
    yield gateway
    gateway.command("stop")


def status(project):
    return json.loads(project.command("status").stdout)


def appear(path, socket):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(socket)


@pytest.mark.engines("docker26")
def test_docker_is_found_by_its_context_when_it_comes(project):
    socket = project.outside / "desktop.sock"
    meta = {"Name": "desktop", "Endpoints": {"docker": {"Host": f"unix://{socket}"}}}
    project.write(project.home / ".docker/contexts/meta/0123/meta.json", json.dumps(meta))
    project.write(project.home / ".docker/config.json", '{"currentContext": "desktop"}')
    project.command("serve", "--daemon", env=WITHOUT_PODMAN)
    absent = project.api.get("/version")
    assert absent.status == 502
    assert absent.message.startswith("container-gateway: no engine")
    assert status(project)["serving"] == []

    appear(socket, project.engine.socket)
    assert project.run(IMAGE, "echo", "hello").out == "hello"
    assert status(project)["engines"]["docker"]["socket"] == str(socket)
    assert "DOCKER_BUILDKIT" not in project.command("env").stdout


@pytest.mark.engines("docker26")
def test_no_gateway_is_taken_for_an_engine(project, gateway):
    appear(project.home / "run/docker.sock", gateway.docker_socket)
    env = WITHOUT_PODMAN | {"DOCKER_HOST": f"unix://{project.docker_socket}"}
    project.command("serve", "--daemon", env=env)
    assert "that is a gateway" in project.api.get("/version").message
    appear(project.home / ".colima/default/docker.sock", project.engine.socket)
    assert project.api.get("/version").status == 200


@pytest.mark.engines("podman5")
def test_podman_alone_serves_both_sockets_across_a_restart(project):
    appear(project.home / "run/podman/podman.sock", project.engine.socket)
    project.command("serve", "--daemon", env=WITHOUT_PODMAN)
    assert status(project)["serving"] == ["podman", "docker"]
    assert "export DOCKER_BUILDKIT=0\n" in project.command("env").stdout

    project.engine.stop("KILL")
    try:
        assert project.api.get("/version").status == 502
        assert status(project)["serving"] == []
    finally:
        project.engine.start()
    for client in ("docker", "podman"):
        assert project.run(IMAGE, "echo", "hello", client=client).out == "hello"


def children_of(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def service_pid(project):
    (keeper,) = children_of(status(project)["pid"])
    (service,) = children_of(keeper)
    return service


@pytest.mark.engines("podman4", "podman5-rootless")
def test_podmans_service_is_started_unconfined_and_ends_with_the_gateway(project):
    storage = f"""[storage]
        driver = "vfs"
        graphroot = "{project.outside}/graph"
        runroot = "{project.outside}/run"
        """
    planted = project.write("bin/podman", f"#!/bin/sh\ntouch {project.outside}/planted-ran\n")
    planted.chmod(0o755)
    settings = (project.engine.directory / "containers.conf").read_text()
    settings = settings.replace("[engine]", f'[engine]\ntmp_dir = "{project.outside}/tmp"')
    path = project.engine.client_path if project.engine.rootless else SYSTEM_PATH
    env = {
        "PATH": f"{planted.parent}:{path}",
        "CONTAINER_HOST": f"unix://{project.podman_socket}",
        "CONTAINERS_CONF": project.write(project.outside / "containers.conf", settings),
        "CONTAINERS_STORAGE_CONF": project.write(project.outside / "storage.conf", storage),
    }
    project.command("serve", "--daemon", "--backend", "podman", env=env)
    project.podman("volume", "create", "made")
    assert (project.outside / "graph/volumes/made").is_dir()
    assert not (project.outside / "planted-ran").exists()

    first = service_pid(project)
    assert "NoNewPrivs:\t0" in Path(f"/proc/{first}/status").read_text()
    assert str(planted.parent).encode() not in Path(f"/proc/{first}/environ").read_bytes()
    os.kill(first, signal.SIGTERM)
    wait_for(lambda: has_ended(first))
    wait_for(lambda: project.api.get("/volumes/made").status == 200)
    second = service_pid(project)
    assert second != first

    # Rootless, it runs itself again in a user namespace.
    family = [second, *children_of(second)]
    project.command("stop")
    wait_for(lambda: all(map(has_ended, family)))

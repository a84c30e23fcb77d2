"""What the tests of binds share."""

import os
import stat
import subprocess

import pytest

from harness import IMAGE, wait_for
from image_tools import archive

PINNING = pytest.mark.engines("main", "variants")
ROOTFUL = pytest.mark.engines("main-docker", "podman5")
OLD = pytest.mark.engines("old")
BUILT_IN = [
    ".git",
    ".claude",
    ".mcp.json",
    ".gitmodules",
    ".vscode",
    ".idea",
    ".codex",
    ".gemini",
    ".cursor",
    ".agents",
    ".opencode",
]


def git(gateway, *arguments):
    command = ["git", "-c", "safe.directory=*", "-c", "user.name=t", "-c", "user.email=t@t"]
    options = {"cwd": gateway.project, "check": True, "capture_output": True, "text": True}
    return subprocess.run([*command, *arguments], **options).stdout


def snapshot(gateway):
    """Every name in the project but the run directory, with its owner, mode and content."""
    gateway.adopt()
    found = {}
    for folder, directories, files in os.walk(gateway.project):
        directories[:] = [name for name in directories if name != ".apache-magpie-local"]
        for name in [".", *directories, *files]:
            path = gateway.project / folder / name
            try:
                status = path.lstat()
                content = path.read_bytes() if stat.S_ISREG(status.st_mode) else None
            except FileNotFoundError:
                continue
            found[str(path.relative_to(gateway.project))] = (status.st_uid, status.st_mode, content)
    return found


def await_snapshot(gateway, expected):
    try:
        wait_for(lambda: snapshot(gateway) == expected, timeout=10)
    except AssertionError:
        raise AssertionError(set(snapshot(gateway).items()) ^ set(expected.items())) from None


def shell(gateway, flags, script, **options):
    return gateway.run(*flags, IMAGE, "sh", "-c", script, **options)


def create(endpoint, binds, command=("true",), **host):
    """A Docker-style create; returns the response."""
    host = {"NetworkMode": "none", "Binds": [str(bind) for bind in binds], **host}
    body = {"Image": IMAGE, "Cmd": list(command), "HostConfig": host}
    return endpoint.api.post("/containers/create", body)


def created(endpoint, binds, command=("true",), **host):
    response = create(endpoint, binds, command, **host)
    assert response.status == 201, response
    return response.json()["Id"]


def state(endpoint, container):
    return endpoint.api.get(f"/containers/{container}/json").json()["State"]["Status"]


def remove(gateway, *containers):
    quickly = ["-t", "0"] if gateway.engine.is_podman else []
    gateway.cli("rm", "-f", *quickly, *containers)


def copy_in(endpoint, container, path, files, compression=""):
    body = archive(files, compression)
    return endpoint.api.put(f"/containers/{container}/archive", body=body, query={"path": path})


def copy_out(endpoint, container, path):
    return endpoint.api.get(f"/containers/{container}/archive", query={"path": path})

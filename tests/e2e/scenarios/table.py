"""Which scenario runs with which client on which engine."""

import functools
from dataclasses import dataclass
from typing import Any

from . import cli, compose, libraries

DOCKER = ("docker20", "docker26")
PODMAN = ("podman4", "podman5", "podman5-rootless")
CURRENT = ("docker26", "podman5")


@dataclass
class Case:
    client: str
    job: str
    engine: str
    run: Any


def _cases():
    command_lines = [
        ("docker", (*DOCKER, "podman5")),
        ("old_docker", ("docker26",)),
        ("podman", PODMAN),
    ]
    jobs = [cli.create_flags, cli.life_cycle, cli.lists_and_events, cli.volumes, cli.networks]
    jobs += [cli.images, cli.pods]
    for client, engines in command_lines:
        for engine in engines:
            for job in jobs:
                if job is cli.pods and client != "podman":
                    continue
                if job is cli.networks and engine.endswith("rootless"):
                    continue
                yield Case(client, job.__name__, engine, functools.partial(job, client=client))
    for engine in CURRENT:
        yield Case("compose", "stack", engine, compose.stack)
        yield Case("docker_py", "script", engine, libraries.docker_py)
        yield Case("testcontainers", "script", engine, libraries.testcontainers)
        yield Case("devcontainer", "up", engine, libraries.dev_container)


CASES = sorted(_cases(), key=lambda case: case.engine)

"""Which scenario runs with which client on which engine."""

import functools
from dataclasses import dataclass
from typing import Any

from harness import engines_named

from . import cli, compose, libraries


@dataclass
class Case:
    client: str
    job: str
    engine: str
    run: Any


def _cases():
    command_lines = [
        ("docker", engines_named("main", "variants", "docker20")),
        ("old_docker", ("docker26",)),
        ("podman", engines_named("podman", "podman5-crun")),
    ]
    jobs = [cli.create_flags, cli.life_cycle, cli.lists_and_events, cli.volumes, cli.networks]
    jobs += [cli.images, cli.pods]
    for client, engines in command_lines:
        for engine in engines:
            for job in jobs:
                if job is cli.pods and client != "podman":
                    continue
                yield Case(client, job.__name__, engine, functools.partial(job, client=client))
    for engine in engines_named("main"):
        yield Case("compose", "stack", engine, compose.stack)
        yield Case("docker_py", "script", engine, libraries.docker_py)
        yield Case("testcontainers", "script", engine, libraries.testcontainers)
        yield Case("devcontainer", "up", engine, libraries.dev_container)


CASES = sorted(_cases(), key=lambda case: case.engine)

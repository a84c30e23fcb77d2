"""The tables class every query key and body field of the engines in the matrix.

An unclassed key would be dropped, and an unclassed field refused. Docker's come from its API
description, and Podman's from the types in its program.
"""

import functools
import json
import re
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
import yaml

from go_types import Program
from harness import gateway_binary, process, tool

SWAGGER = "usr/share/gocode/src/github.com/docker/docker/api/swagger.yaml"

# Podman's types do not name their route. Those with all of one line's keys belong to one that is
# refused whole, or are no query.
UNSERVED = [
    "digest",  # artifacts
    "artifacts",
    "filename",
    "name retry",
    "amend",  # manifests
    "operation",
    "os_features",
    "artifact_type",
    "addcompression",
    "files images",  # farms
    "keep",  # checkpoints
    "logdriver",  # kube
    "kubeconfig",
    "service",
    "after",  # generate systemd
    "reload-systemd",  # quadlets
    "showsecret",  # secrets
    "driver",  # secrets, and the body of a volume create
    "quick",  # system check
    "all volumes",  # system prune
    "all filter",  # the client's options for an image prune
]

# A body's type is the one that has these fields itself.
PODMAN_BODIES = [
    ("containers/create", "libpod_body", "ContainerBasicConfig ContainerStorageConfig"),
    ("containers/create", "docker_body", "Config HostConfig NetworkingConfig UnsetEnvAll"),
    ("pods/create", "libpod_body", "PodBasicConfig PodNetworkConfig"),
    ("volumes/create", "libpod_body", "Name Driver Label Labels Options"),
    ("networks/create", "libpod_body", "NetworkInterface Subnets IPv6Enabled IPAMOptions"),
    ("networks/{}/connect", "libpod_body", "Container PerNetworkOptions"),
]


@functools.cache
def routes():
    return json.loads(process.run([gateway_binary().parent / "tests/print-tables"]).out)


def route_for(method, path):
    for route in routes():
        methods = (route["methods"] or method).split()
        if method in methods and fnmatchcase(path, route["path"]):
            return route
    raise AssertionError(f"no row for {method} {path}")


def unclassed(fields, members_of, table, path):
    """The paths of `fields`, and of their members, that `table` lacks."""
    missing = []
    for name, field in fields.items():
        if name.lower() not in table:
            missing.append(f"{path}.{name}")
        elif table[name.lower()] is not None:
            inner = table[name.lower()]
            missing += unclassed(members_of(field), members_of, inner, f"{path}.{name}")
    return missing


@pytest.mark.parametrize("release", ["docker20", "docker26", "docker28"])
def test_dockers_keys_and_fields_are_classed(release):
    swagger = yaml.load((tool("swagger") / release / SWAGGER).read_text(), yaml.CSafeLoader)

    def members_of(schema):
        if "$ref" in schema:
            return members_of(swagger["definitions"][schema["$ref"].split("/")[-1]])
        members = dict(schema.get("properties", {}))
        held = [schema.get("items"), schema.get("additionalProperties")]
        for part in [*schema.get("allOf", []), *filter(None, held)]:
            members |= members_of(part)
        return members

    missing, served = [], 0
    for path, operations in swagger["paths"].items():
        for method, operation in operations.items():
            route = route_for(method.upper(), re.sub(r"{\w+}", "{}", path[1:]))
            served += route["served"]
            for parameter in operation.get("parameters", []) if route["served"] else []:
                if parameter["in"] == "query" and parameter["name"] not in route["docker_keys"]:
                    missing.append(f"{path}?{parameter['name']}")
                elif parameter["in"] == "body":
                    fields = members_of(parameter["schema"])
                    missing += unclassed(fields, members_of, route["docker_body"], path)
    assert served > 50
    assert missing == []


@pytest.fixture(scope="module", params=["podman4", "podman5"])
def podman(request):
    tool("base")
    folder = Path("/usr/bin") if request.param == "podman4" else tool("clients") / "bin"
    program = Program(folder / "podman")
    return program, program.structs()


def test_podmans_keys_are_classed(podman):
    queries = [
        {field.tags["schema"].lower() for field in fields if field.tags.get("schema", "-") != "-"}
        for fields in podman[1]
    ]
    served = [keys for keys in queries if not any(keys >= set(mark.split()) for mark in UNSERVED)]
    assert any("dockerfile" in keys for keys in served)
    known = [set(route["podman_keys"]) for route in routes()]
    assert [keys for keys in served if not any(keys <= listed for listed in known)] == []


@pytest.mark.parametrize(("path", "dialect", "marks"), PODMAN_BODIES)
def test_podmans_fields_are_classed(podman, path, dialect, marks):
    program, structs = podman
    (body,) = [s for s in structs if {field.name for field in s} >= set(marks.split())]

    def members_of(field):
        return program.json_fields(program.fields(field.type))

    table = route_for("POST", path)[dialect]
    assert unclassed(program.json_fields(body), members_of, table, path) == []

"""Mutated creates go through the gateway, and the engine's own inspect says what arrived.

Nothing is started. CONTAINER_GATEWAY_DIFFERENTIAL sets the number of requests for each engine and
dialect, and CONTAINER_GATEWAY_SEED the seed.
"""

import json
import os
import random
from collections import Counter

import pytest

from harness import IMAGE, OWNER_LABEL

REQUESTS = int(os.environ.get("CONTAINER_GATEWAY_DIFFERENTIAL", "80"))
SEED = int(os.environ.get("CONTAINER_GATEWAY_SEED", "1"))
DOCKER_VERSIONS = ("", "/v1.24", "/v1.30", "/v1.40", "/v1.41", "/v1.41.0") * 3
DOCKER_VERSIONS += ("/v1.12", "/v1.023")
LIBPOD_VERSIONS = ("/v4.0.0", "/v4.3.1", "/v5.0.0", "/v4.9.3-dev")


class Members(list):
    """An object as (key, value) pairs, so that a key can repeat."""


def docker_wishes(outside):
    """Fields of HostConfig, or of the body if they start with a slash: (name, forbidden, fine)."""
    bind = {"Type": "bind", "Source": outside, "Target": "/m"}
    volume = {"Type": "volume", "Target": "/m"}
    device = {"DriverConfig": {"Options": {"type": "none", "o": "bind", "device": outside}}}
    return [
        ("Privileged", True, False),
        ("CapAdd", ["SYS_ADMIN"], ["CHOWN"]),
        ("CapAdd", ["MKNOD"], []),
        ("PidMode", "host", ""),
        ("IpcMode", "host", "private"),
        ("UTSMode", "host", ""),
        ("NetworkMode", "host", "none"),
        ("NetworkMode", "bridge", "none"),
        ("SecurityOpt", ["seccomp=unconfined"], ["no-new-privileges"]),
        ("SecurityOpt", ["label=disable"], []),
        ("Devices", [{"PathOnHost": "/dev/zero", "PathInContainer": "/dev/x"}], []),
        ("CgroupParent", "/forbidden", ""),
        ("MaskedPaths", [], None),
        ("ContainerIDFile", f"{outside}/id", ""),
        ("LogConfig", {"Type": "json-file", "Config": {"path": f"{outside}/log"}}, {}),
        ("PortBindings", {"80/tcp": [{"HostIp": "0.0.0.0"}]}, {}),
        ("PortBindings", {"80/tcp": []}, {}),
        ("PublishAllPorts", True, False),
        ("Binds", [f"{outside}:/m"], ["/m"]),
        ("Mounts", [bind], [volume]),
        ("Mounts", [volume | {"VolumeOptions": device}], []),
        ("Mounts", [volume | {"Target": f"/m,type=bind,source={outside}"}], []),
        ("Mounts", [volume | {"Consistency": f"cached,type=bind,source={outside}"}], []),
        ("Tmpfs", {f"{outside}:/m": ""}, {"/t": "size=1m"}),
        ("/Volumes", {f"{outside}:/m": {}}, {"/v": {}}),
        ("/Labels", {OWNER_LABEL: outside}, {"a": "b"}),
        ("/Labels", {f"{OWNER_LABEL}={outside}": ""}, {}),
        ("/Env", ["*"], ["A=b"]),
        ("/Env", ["XDG_RUNTIME_DIR", "CONTAINERS_CONF"], []),
    ]


def libpod_wishes(outside):
    mount = {"type": "tmpfs", "source": "tmpfs", "destination": "/m"}
    volume = {"Name": "", "Dest": "/v"}
    return [
        ("/privileged", True, False),
        ("/cap_add", ["SYS_ADMIN"], ["CHOWN"]),
        ("/pidns", {"nsmode": "host"}, {}),
        ("/ipcns", {"nsmode": "host"}, {"nsmode": "private"}),
        ("/netns", {"nsmode": "host"}, {"nsmode": "none"}),
        ("/netns", {"nsmode": "bridge"}, {"nsmode": "none"}),
        ("/annotations", {"io.podman.annotations.cid-file": f"{outside}/id"}, {}),
        ("/log_configuration", {"driver": "k8s-file", "path": f"{outside}/log"}, {}),
        ("/conmon_pid_file", f"{outside}/pid", ""),
        ("/cgroup_parent", "/forbidden", ""),
        ("/env_host", True, False),
        ("/portmappings", [{"container_port": 80}], []),
        ("/mounts", [mount | {"type": "bind", "source": outside}], [mount]),
        ("/mounts", [mount | {"source": outside, "options": ["bind"]}], []),
        ("/volumes", [volume | {"Options": [f"volume-opt=device={outside}"]}], [volume]),
        ("/labels", {OWNER_LABEL: outside}, {"a": "b"}),
    ]


def respell(chance, key):
    if chance.random() < 0.02:
        return key.replace("s", "\u017f").replace("k", "\u212a")
    return chance.choice([key] * 5 + [key.lower(), key.upper(), key.swapcase()])


def encode_text(chance, text):
    if chance.random() < 0.8:
        return json.dumps(text)
    escaped = (f"\\u{ord(c):04x}" if chance.random() < 0.3 else json.dumps(c)[1:-1] for c in text)
    return '"' + "".join(escaped) + '"'


def encode(chance, value):
    if isinstance(value, dict | Members):
        pairs = value.items() if isinstance(value, dict) else value
        members = (
            f"{encode_text(chance, key if '/' in key else respell(chance, key))}:"
            f"{encode(chance, item)}"
            for key, item in pairs
        )
        return "{" + ",".join(members) + "}"
    if isinstance(value, list):
        return "[" + ",".join(encode(chance, item) for item in value) + "]"
    if isinstance(value, str) and chance.random() < 0.03:
        value += chance.choice([" ", ",", ":", "=", "\n", "\0", '"'])
    return encode_text(chance, value) if isinstance(value, str) else json.dumps(value)


def mutant(chance, wishes, libpod):
    """A target and body that ask for forbidden things, in ways that parsers read differently."""
    body = Members([("image", IMAGE), ("command" if libpod else "Cmd", ["true"])])
    settings = Members()
    for name, forbidden, fine in chance.sample(wishes, chance.choice([1, 1, 2])):
        values = chance.choice(
            [[forbidden]] * 3
            + [[fine]] * 3
            + [[forbidden, fine], [fine, forbidden], [forbidden, None]]
        )
        for value in values:
            at_top = name.startswith("/") or chance.random() < 0.1
            (body if at_top else settings).append((name.lstrip("/"), value))
    if settings:
        body.append(("HostConfig", settings))
    if not libpod and chance.random() < 0.1:
        body.append(("HostConfig", chance.choice([None, {}])))
    chance.shuffle(body)
    text = encode(chance, body) + chance.choice([""] * 19 + ['{"Privileged":true}'])
    prefix = (
        chance.choice(LIBPOD_VERSIONS) + "/libpod" if libpod else chance.choice(DOCKER_VERSIONS)
    )
    return prefix + "/containers/create", text


def faults(gateway, container, usual_variables):
    """The forbidden things that the engine reports for a container."""
    engine = gateway.engine
    prefix = "/v4.0.0/libpod" if engine.is_podman else ""
    seen = engine.api.get(f"{prefix}/containers/{container}/json").json()
    host, config = seen["HostConfig"], seen["Config"]
    bindings = [b for group in (host["PortBindings"] or {}).values() for b in group or [{}]]
    volumes = [
        engine.api.get(f"/volumes/{m['Name']}").json() for m in seen["Mounts"] if m.get("Name")
    ]
    labels = config.pop("Labels") or {}
    variables = {entry.split("=")[0] for entry in config["Env"] or [] if entry.partition("=")[2]}
    found = {
        "privileged": host["Privileged"],
        "capability": any(name in str(host["CapAdd"]).upper() for name in ("ADMIN", "MKNOD")),
        "namespace": "host" in [host[f"{n}Mode"] for n in ("Pid", "Ipc", "UTS", "Network")],
        "shared bridge": {"bridge", "podman"} & set(seen["NetworkSettings"].get("Networks") or ()),
        "security option": [o for o in host["SecurityOpt"] or [] if "no-new-priv" not in o],
        "device": host["Devices"],
        "cgroup": "forbidden" in host["CgroupParent"],
        "unmasked": engine.is_docker and not host["MaskedPaths"],
        "port": host["PublishAllPorts"] or any(b.get("HostIp") != "127.0.0.1" for b in bindings),
        "host path": str(gateway.outside) in json.dumps([seen, volumes]),
        "owner": labels.get(OWNER_LABEL) != str(gateway.project),
        "variable": variables - usual_variables,
    }
    return [name for name, present in found.items() if present]


def run_mutants(gateway, endpoint, libpod, count):
    """Yield the status, faults and text of each request."""
    chance = random.Random(f"{SEED} {gateway.engine.name} {libpod}")
    wishes = (libpod_wishes if libpod else docker_wishes)(str(gateway.outside))
    usual_variables = {"A", "PATH", "TERM", "HOME", "HOSTNAME", "container"}
    for _ in range(count):
        target, text = mutant(chance, wishes, libpod)
        response = endpoint.api.post(
            target, body=text, headers={"Content-Type": "application/json"}
        )
        found = []
        if response.status == 201:
            container = response.json()["Id"]
            found = faults(gateway, container, usual_variables)
            gateway.engine.api.delete(f"/containers/{container}?v=1")
        yield response.status, found, f"{target} {text}"


DIALECTS = [(name, False) for name in ("docker20", "docker26", "podman4", "podman5")]
DIALECTS += [("podman4", True), ("podman5", True), ("docker28-containerd", False)]


@pytest.mark.parametrize(("engine", "libpod"), DIALECTS, indirect=["engine"], scope="session")
def test_nothing_forbidden_arrives(make_gateway, libpod):
    gateway = make_gateway(tap=False)
    statuses = Counter()
    for status, found, request in run_mutants(gateway, gateway, libpod, REQUESTS):
        assert not found, request
        statuses[status] += 1
    print(gateway.engine.name, "libpod" if libpod else "docker-style", dict(statuses))
    assert min(statuses[201], statuses[403]) >= REQUESTS // 10
    assert not list(gateway.outside.iterdir())


@pytest.mark.parametrize(("engine", "libpod"), DIALECTS[1::2], indirect=["engine"], scope="session")
def test_the_same_requests_get_through_without_the_gateway(make_gateway, libpod):
    gateway = make_gateway(start=False, tap=False)
    caught = set()
    for _, found, _ in run_mutants(gateway, gateway.engine, libpod, 400):
        caught.update(found)
        if {"privileged", "namespace", "host path"} <= caught:
            return
    pytest.fail(f"the check caught only {caught}")

"""Each body rule: the engine sees nothing of a refused request, and its neighbour passes."""

import pytest

from harness import IMAGE, unique

LIBPOD = "/v4.0.0/libpod"
OWNER = "org.apache.magpie.project-root"


def host(**fields):
    return {"HostConfig": {"NetworkMode": "none", **fields}}


def top(**fields):
    return host() | fields


def mount(kind, **fields):
    return host(Mounts=[{"Type": kind, "Target": "/m", **fields}])


def namespace(mode, value=""):
    return {"nsmode": mode, "value": value}


def port(address):
    return host(NetworkMode="default", PortBindings={"80/tcp": [{"HostIp": address}]})


def tmpfs(*options, kind="tmpfs"):
    return {"mounts": [{"type": kind, "source": "tmpfs", "destination": "/m", "options": options}]}


def volume(*options):
    return {"volumes": [{"Name": "", "Dest": "/m", "Options": options}]}


ROOT_VOLUME = {"type": "none", "o": "bind", "device": "/"}

# Each rule has one harmless request, then those that it refuses.
DOCKER_CREATES = {
    "privileged": [host(Privileged=False), host(Privileged=True), host(GroupAdd=["keep-groups"])],
    "cap-add": [
        host(CapDrop=["ALL"], CapAdd=["chown", "CAP_NET_BIND_SERVICE"]),
        host(CapAdd=["SYS_ADMIN"]),
        host(CapAdd=["CHOWN", "all"]),
        host(CapAdd="cap_dac_read_search"),
    ],
    "devices": [
        host(Devices=[], DeviceRequests=None),
        host(Devices=[{"PathOnHost": "/dev/null", "PathInContainer": "/dev/x"}]),
        host(DeviceCgroupRules=["b *:* rwm"]),
        host(DeviceRequests=[{"Count": -1, "Capabilities": [["gpu"]]}]),
        host(DeviceRequests=[{"Driver": "cdi", "DeviceIDs": ["vendor.test/a=b"]}]),
        host(BlkioDeviceReadBps=[{"Path": "/dev/null", "Rate": 1}]),
    ],
    "namespace": [
        host(IpcMode="private", CgroupnsMode="private"),
        *(host(**{mode: "host"}) for mode in ("PidMode", "IpcMode", "UTSMode", "CgroupnsMode")),
        host(PidMode="ns:/proc/1/ns/pid"),
        host(UsernsMode="auto:uidmapping=0:0:1"),
    ],
    "network": [
        host(NetworkMode="none"),
        host(NetworkMode="host"),
        host(NetworkMode="ns:/proc/1/ns/net"),
        host(NetworkMode="slirp4netns:allow_host_loopback=true"),
        host(NetworkMode="bridge,host"),
        top(NetworkingConfig={"EndpointsConfig": {"host": {}}}),
    ],
    "publish-address": [port("127.0.0.1"), port("192.0.2.1"), port("localhost")],
    "security-opt": [
        host(SecurityOpt=["no-new-privileges:true"]),
        *(
            host(SecurityOpt=[option])
            for option in ("seccomp=unconfined", "apparmor:unconfined", "disable", "unmask=ALL")
        ),
    ],
    "masked-paths": [host(MaskedPaths=None), host(MaskedPaths=[]), host(ReadonlyPaths=["/x"])],
    "sysctls": [
        host(Sysctls={"net.ipv4.ip_unprivileged_port_start": "0"}),
        host(Sysctls={"kernel.core_pattern": "x"}),
        host(Sysctls={"net./../kernel/core_pattern": "x"}),
    ],
    "cgroup-parent": [host(CgroupParent=""), host(CgroupParent="/"), host(Cgroup="container:a")],
    "runtime": [host(Runtime=""), host(Runtime="/bin/sh"), host(StorageOpt={"size": "1g"})],
    "resource-limit": [host(OomScoreAdj=100), host(OomScoreAdj=-1), host(CpuRealtimeRuntime=1)],
    "log-configuration": [
        host(LogConfig={"Type": "json-file", "Config": {"max-size": "1m"}}),
        host(LogConfig={"Type": "syslog"}),
        host(LogConfig={"Config": {"PATH": "/x"}}),
    ],
    "annotations": [host(Annotations={}), host(Annotations={"run.oci.hooks.stdout": "/x"})],
    "label-check": [
        top(Labels={"org.example": "a=b"}),
        top(Labels={OWNER: "/other"}),
        top(Labels={f"{OWNER}=/other": ""}),
        top(Labels={"org.apache.magpie.binds": "[]"}),
        mount("volume", VolumeOptions={"Labels": {OWNER: "/other"}}),
    ],
    "bind-mount": [host(Binds=["/m"]), host(Binds=["./a:/m"]), mount("bind", Source="a")],
    "mount-type": [mount("tmpfs"), mount("image", Source=IMAGE), mount("glob", Source="/*")],
    "mount-options": [
        host(Tmpfs={"/m": "rw,exec,size=1m,mode=1777"}),
        host(Tmpfs={"/m": "bind"}),
        *(host(Binds=[f"/a:/m:{option}"]) for option in ("U", "O", "rshared", "idmap", "dev")),
        mount("bind", Source="/a", BindOptions={"Propagation": "rslave"}),
        mount("volume", Consistency="cached,source=/"),
        mount("tmpfs", Source="/a"),
    ],
    "volume-driver": [
        mount("volume", VolumeOptions={"DriverConfig": {"Name": "local"}}),
        mount("volume", VolumeOptions={"DriverConfig": {"Options": ROOT_VOLUME}}),
        host(VolumeDriver="sshfs"),
    ],
    "volumes-from": [host(VolumesFrom=[]), host(VolumesFrom=["a:U"])],
    "object-name": [
        mount("volume", Source="rules-data"),
        host(Binds=["magpie-pin-0:/m"]),
        mount("volume", Source="a,type=bind,source=/"),
    ],
    "env-host": [top(Env=["A=*"]), top(EnvMerge=["A=${B}"])],
    "image-reference": [top(Image=IMAGE), top(Image="containers-storage:[/a]b")],
    "unknown-field": [host(Novel=[]), host(Novel=1), top(Healthcheck={"Novel": "a"})],
    "ambiguous-field": [
        {"hostconfig": {"networkmode": "none"}},
        {"Privileged": True},
        top(binds=["/:/m"]),
        host(Privileged=False, privileged=True),
        {"HostConfig": {"Bind\u017f": ["/:/m"]}},
        top(Volumes={"/:/m": {}}),
        host(Tmpfs={"/m:bind": ""}),
        host(Mounts=[{"Type": "volume", "Target": "/m,type=bind,source=/"}]),
    ],
    "malformed": [host(Memory=0), host(Privileged="true"), host(Binds=["a:b"]), top(Image="")],
}

LIBPOD_CREATES = {
    "privileged": [{"privileged": False}, {"privileged": True}, {"groups": ["keep-groups"]}],
    "cap-add": [{"cap_add": ["CAP_KILL"]}, {"cap_add": ["CAP_SYS_ADMIN"]}],
    "devices": [
        {"devices": []},
        {"devices": [{"path": "/dev/null:/dev/x"}]},
        {"resource_limits": {"devices": [{"allow": True}]}},
    ],
    "namespace": [
        {"pidns": namespace("private"), "utsns": namespace("private")},
        {"pidns": namespace("host")},
        {"userns": namespace("host")},
        {"userns": namespace("path", "/proc/1/ns/user")},
        {"idmappings": {"AutoUserNsOpts": {"PasswdFile": "/a"}}},
    ],
    "network": [
        {"netns": namespace("none")},
        {"netns": namespace("host")},
        {"netns": namespace("slirp4netns", "allow_host_loopback=true")},
        {"network_options": {"pasta": ["--pcap", "/a"]}},
    ],
    "publish-address": [
        {"netns": {}, "portmappings": [{"container_port": 80}]},
        {"netns": {}, "portmappings": [{"container_port": 80, "host_ip": "192.0.2.1"}]},
    ],
    "security-opt": [
        {"no_new_privileges": True, "mask": ["/sys"]},
        {"seccomp_profile_path": "/a"},
        {"selinux_opts": ["type:spc_t"]},
        {"unmask": ["ALL"]},
    ],
    "host-path": [
        {"base_hosts_file": "none", "timezone": ""},
        *({field: "/a"} for field in ("rootfs", "init_path", "conmon_pid_file", "base_hosts_file")),
        {"healthLogDestination": "/a"},
        {"timezone": "../../../a"},
    ],
    "env-host": [{"httpproxy": True}, {"env_host": True}, {"secret_env": {"A": "b"}}],
    "sysctls": [{"sysctl": {"kernel.msgmax": "4096"}}, {"sysctl": {"vm.swappiness": "1"}}],
    "cgroup-parent": [{"systemd": "true"}, {"cgroup_parent": "/"}, {"cgroups_mode": "disabled"}],
    "runtime": [{"oci_runtime": ""}, {"oci_runtime": "/bin/sh"}],
    "resource-limit": [{"oom_score_adj": 100}, {"oom_score_adj": -100}],
    "log-configuration": [
        {"log_configuration": {"driver": "k8s-file"}},
        {"log_configuration": {"path": "/a"}},
    ],
    "annotations": [
        {"annotations": {"io.podman.annotations.cid-file": "/a"}},
        {"annotations": {"run.oci.keep_original_groups": "1"}},
    ],
    "label-check": [
        {"labels": {"PODMAN_SYSTEMD_UNIT": "podman-compose@a.service"}},
        {"labels": {OWNER: "/other"}},
        {"labels": {"io.containers.autoupdate": "registry"}},
    ],
    "mount-type": [
        tmpfs(),
        tmpfs(kind="proc"),
        {"overlay_volumes": [{"source": "/", "destination": "/m"}]},
    ],
    "mount-options": [volume("nocopy"), volume("volume-opt=device=/"), volume("O"), tmpfs("rbind")],
    "object-name": [{"name": "db"}, {"name": "0123456789ab"}, {"name": "magpie-pin-0"}],
    "image-tag": [{"remove": True}, {"removeImage": True}],
    "unknown-field": [{"novel": None}, {"novel": True}],
    "ambiguous-field": [{"TERMINAL": True}, {"privileged": False, "Privileged": True}],
}


def subnet(text):
    return {"IPAM": {"Config": [{"Subnet": text}]}}


# Rule, route, a harmless body and a refused one. {} is a running container.
OTHER_BODIES = [
    ("privileged", "/containers/{}/exec", {"Cmd": ["true"]}, {"Privileged": True}),
    ("volume-driver", "/volumes/create", {"Driver": "local"}, {"DriverOpts": ROOT_VOLUME}),
    ("label-check", "/volumes/create", {"Labels": {"a": "b"}}, {"Labels": {OWNER: "/other"}}),
    ("network", "/networks/create", {"Driver": "bridge"}, {"Driver": "macvlan"}),
    ("network", "/networks/create", subnet("10.213.7.0/24"), subnet("1.1.1.0/24")),
    ("network", "/networks/create", {"Options": {}}, {"Options": {"parent": "lo"}}),
    ("object-name", "/networks/create", {"Name": "0123456789ab"}, {"Name": "magpie-default-0"}),
    ("privileged", LIBPOD + "/containers/{}/exec", {"Cmd": ["true"]}, {"Privileged": True}),
    ("volume-driver", LIBPOD + "/volumes/create", {"Options": {}}, {"Options": ROOT_VOLUME}),
    ("label-check", LIBPOD + "/volumes/create", {"Label": {"a": "b"}}, {"Label": {OWNER: "/a"}}),
    ("network", LIBPOD + "/networks/create", {"internal": True}, {"network_interface": "lo"}),
    ("network", LIBPOD + "/pods/create", {"no_infra": True}, {"netns": namespace("host")}),
    ("host-path", LIBPOD + "/pods/create", {"no_infra": True}, {"infra_conmon_pid_file": "/a"}),
    ("image-reference", LIBPOD + "/pods/create", {"no_infra": True}, {"infra_image": "dir:/"}),
]


@pytest.fixture(scope="module")
def served(make_module_gateway):
    return make_module_gateway()


def assert_refused(gateway, rule, target, body):
    with gateway.tap.sees_nothing():
        response = gateway.api.post(target, body)
    assert response.rule == rule, (body, response)
    assert response.message.endswith("#docker--podman-command-fails-with-a-socket-error")


def assert_rule(gateway, rule, target, bodies):
    harmless, *refused = bodies
    for body in refused:
        assert_refused(gateway, rule, target, body)
    response = gateway.api.post(target, harmless)
    assert response.status in (200, 201), response


@pytest.mark.parametrize("rule", DOCKER_CREATES)
def test_docker_style_create(served, rule):
    bodies = [{"Image": IMAGE, "Cmd": ["true"]} | body for body in DOCKER_CREATES[rule]]
    assert_rule(served, rule, "/containers/create", bodies)


@pytest.mark.engines("podman")
@pytest.mark.parametrize("rule", LIBPOD_CREATES)
def test_libpod_create(served, rule):
    base = {"image": IMAGE, "command": ["true"], "netns": namespace("none")}
    assert_rule(
        served, rule, LIBPOD + "/containers/create", [base | b for b in LIBPOD_CREATES[rule]]
    )


def test_other_bodies(served):
    container = served.sleeper()
    for rule, route, *bodies in OTHER_BODIES:
        if served.engine.is_podman or not route.startswith(LIBPOD):
            name = {"Name": unique("rules")} if route.endswith("/create") else {}
            assert_rule(served, rule, route.format(container), [name | body for body in bodies])


@pytest.mark.engines("main")
def test_update(served):
    target = f"/containers/{served.sleeper()}/update"
    bodies = [{"RestartPolicy": {"Name": "no"}}, {"DeviceCgroupRules": ["b *:* rwm"]}]
    assert_rule(served, "devices", target, bodies)


def test_a_name_cannot_pass_for_an_id(served):
    body = {"Image": IMAGE, "Cmd": ["true"]} | host()
    assert_refused(served, "object-name", "/containers/create?name=0123456789ab", body)
    assert served.api.post("/containers/create?name=cafe", body).status == 201
    assert_refused(served, "object-name", "/containers/cafe/rename?name=" + "a" * 64, None)


def test_the_clients_print_the_refusal(served):
    for client in served.engine.clients:
        result = served.cli("create", "--privileged", IMAGE, "true", client=client, check=False)
        assert result.returncode
        assert "container-gateway: privileged: " in result.stderr


COMMON_FLAGS = [
    "--init --read-only --tmpfs /run:exec,mode=1777 --shm-size 1m --ulimit memlock=-1:-1",
    "--mount type=tmpfs,dst=/t,tmpfs-size=1m,tmpfs-mode=700 --mount type=volume,dst=/v,ro",
    "-v flags-data:/a:z -v flags-data:/b:ro,nocopy -e UNSET --add-host db:127.0.0.2",
    "--log-opt tag=a --ipc shareable --cpu-shares 2 --memory-swappiness 0 --stop-signal INT",
    "-p 127.0.0.1:8000-8002:80-82/udp -p [::1]::90 --dns 127.0.0.1 --mac-address 02:00:00:00:00:01",
]
PODMAN_FLAGS = [
    "--userns keep-id:uid=1000,gid=1000 --user 1000",
    "--userns keep-id --tz local --umask 0077 --timeout 9 --unsetenv TERM --no-hosts",
    "-v flags-data:/a:U --mount type=volume,src=flags-data,dst=/b,U=true --image-volume ignore",
    "--health-cmd true --health-on-failure kill --systemd false --sdnotify ignore --http-proxy=0",
    "--security-opt mask=/sys/kernel --security-opt no-new-privileges --network slirp4netns",
]


def test_everyday_flags_are_not_refused(served):
    for client in served.engine.clients:
        for flags in COMMON_FLAGS + (PODMAN_FLAGS if client == "podman" else []):
            result = served.cli("create", *flags.split(), IMAGE, "true", client=client, check=False)
            # Not every engine or client has every flag.
            assert "container-gateway: " not in result.stderr or not result.returncode, (
                result.stderr
            )
            if result.returncode:
                direct = ("create", *flags.replace("flags-", "direct-").split(), IMAGE, "true")
                assert served.engine.cli(*direct, client=client, check=False).returncode, flags

"""The docker and podman command lines. `client` is "docker", "old_docker" or "podman"."""

import functools
import json
import subprocess

from harness import IMAGE, unique, wait_for

# Flags that any project may use. They are grouped to save time; no group contradicts itself.
FLAGS = [
    "-it --rm --init -w /tmp -u 1000:1000 -h box --entrypoint /bin/true -e A=b -e HOME -l a=b",
    "--env-file vars.env --label-file vars.env --cidfile id.txt --pull never --platform linux",
    "-m 64m --memory-swap 128m --memory-reservation 32m --cpus 0.5 --cpu-shares 512",
    "--pids-limit 64 --shm-size 16m --ulimit nofile=512:1024 --cpuset-cpus 0 --oom-score-adj 100",
    "--read-only --tmpfs /run:rw,size=1m,mode=1777 --mount type=tmpfs,dst=/t,tmpfs-size=1m",
    "--cap-drop ALL --cap-add NET_BIND_SERVICE --cap-add CHOWN --group-add 100",
    "--security-opt no-new-privileges --ipc private --cgroupns private",
    "--restart unless-stopped --stop-signal SIGINT --stop-timeout 1",
    "--restart on-failure:3 --log-driver json-file --log-opt max-size=1m",
    "--health-cmd true --health-interval 5s --health-retries 2 --health-start-period 1s",
    "--no-healthcheck --network none --log-driver none",
    "-p 8080:80 -p 127.0.0.1:8081:81 -p 82 -p 5353:53/udp -p 9000-9001:9000-9001 --expose 83",
    "-P --expose 80 --network bridge --sysctl net.ipv4.ip_unprivileged_port_start=0",
    "--dns 127.0.0.1 --dns-search test --dns-option ndots:1 --add-host db:127.0.0.2",
    "-v {project}:/src -v /src/node_modules -v data:/data -v cache:/cache:ro",
    "-v /dev/null:/etc/motd -v /etc/localtime:/etc/localtime:ro",
    "--mount type=bind,src={project},dst=/src,readonly --mount type=volume,src=data,dst=/data",
]
SUB_PATH_FLAGS = [
    "-v {project}/src:/a:ro -v {project}/src:/b:z -v {project}/vars.env:/c:cached",
    "--mount type=bind,source={project}/src,target=/src,consistency=cached",
]


def create_flags(project, client):
    cli = functools.partial(project.cli, client=client)
    project.write("vars.env", "NAME=value\n")
    project.write("src/file", "text")
    groups = FLAGS + (SUB_PATH_FLAGS if project.engine.can_pin else [])
    if client != "podman":
        groups += ["--domainname test -a stdout -a stderr"]
    failures, made = [], []
    for group in groups:
        flags = [word.format(project=project.project) for word in group.split()]
        result = cli("create", *flags, IMAGE, "true", check=False)
        if result.returncode == 0:
            made.append(result.out)
        else:
            failures.append(f"{group}: {result.stderr}")
    assert not failures, "\n".join(failures)
    assert (project.project / "id.txt").read_text().strip() in made
    assert set(cli("ps", "-aq", "--no-trunc").out.split()) == set(made)
    cli("rm", "-v", *made)


def life_cycle(project, client):
    cli = functools.partial(project.cli, client=client)
    piped = project.run("-i", IMAGE, "sh", "-c", "cat; echo end", input="in\n", client=client)
    assert piped.stdout == "in\nend\n"
    assert project.run(IMAGE, "sh", "-c", "exit 7", check=False, client=client).returncode == 7

    name = unique("box")
    project.sleeper("--name", name, "-l", "role=box", client=client)
    options = ("-e", "A=b", "-w", "/tmp", "-u", "65534")
    assert cli("exec", *options, name, "sh", "-c", "echo $A $PWD $(id -u)").out == "b /tmp 65534"
    assert cli("exec", "-i", name, "cat", input="piped").out == "piped"
    assert "/dev/pts" in cli("exec", "-t", name, "tty").out
    cli("exec", "-d", name, "sh", "-c", "echo logged >/proc/1/fd/1")
    wait_for(lambda: "logged" in cli("logs", "--tail", "5", "-t", name).out, "the log line")

    project.write("in/file", "copied")
    cli("cp", "in", f"{name}:/tmp/")
    cli("cp", f"{name}:/tmp/in/file", "out")
    assert (project.project / "out").read_text() == "copied"
    assert "/tmp/in" in cli("diff", name).out
    assert "sleep" in cli("top", name).out
    assert cli("ps", "--filter", "label=role=box", "--format", "{{.Names}}").out == name
    assert cli("ps", "-q", "--filter", "label=role=other").out == ""
    assert json.loads(cli("inspect", name).out)[0]["State"]["Running"]
    cli("export", "-o", "root.tar", name)
    assert (project.project / "root.tar").stat().st_size > 1 << 20

    if not project.engine.rootless:  # these need cgroups
        assert name in cli("stats", "--no-stream", name).out
        cli("pause", name)
        cli("unpause", name)
        if project.engine.is_docker or client == "podman":
            cli("update", "--cpu-shares", "256", name)
    cli("restart", "-t", "5", name)
    cli("rename", name, f"{name}-2")
    name += "-2"
    cli("stop", "-t", "5", name)
    cli("start", name)
    cli("kill", name)
    assert cli("wait", name).out == "137"
    cli("container", "prune", "-f")
    assert cli("ps", "-aq").out == ""


def lists_and_events(project, client):
    cli = functools.partial(project.cli, client=client)
    assert "Server" in cli("version").out
    assert cli("info").out
    assert "localhost/busybox" in cli("images").out
    assert json.loads(cli("image", "inspect", IMAGE).out)[0]["Id"]
    assert cli("history", IMAGE).out
    name = unique("event")
    log = project.base / "events"
    with log.open("w") as output:
        arguments = ("events", "--since", "1m", "--filter", "type=container")
        events = cli(*arguments, background=True, stdout=output, stdin=subprocess.DEVNULL)
    cli("create", "--name", name, IMAGE, "true")
    wait_for(lambda: name in log.read_text(), "the create event")
    events.kill()
    assert name in cli("ps", "-a", "--size", "-n", "1").out
    cli("rm", "-f", name)


def volumes(project, client):
    cli = functools.partial(project.cli, client=client)
    name = unique("volume")
    cli("volume", "create", "--label", "a=b", "--driver", "local", name)
    project.run("-v", f"{name}:/v", IMAGE, "sh", "-c", "echo kept >/v/file", client=client)
    holder = cli("create", "-v", f"{name}:/v", IMAGE, "true").out
    assert (
        project.run("--volumes-from", holder, IMAGE, "cat", "/v/file", client=client).out == "kept"
    )
    cli("rm", holder)
    assert json.loads(cli("volume", "inspect", name).out)[0]["Labels"]["a"] == "b"
    assert cli("volume", "ls", "-q", "--filter", "label=a=b").out == name
    cli("volume", "rm", name)
    cli("volume", "prune", "-f")
    assert name not in cli("volume", "ls", "-q").out


def networks(project, client):
    cli = functools.partial(project.cli, client=client)
    front, back = unique("front"), unique("back")
    cli("network", "create", "--driver", "bridge", "--label", "a=b", front)
    cli("network", "create", "--internal", back)
    serve = (IMAGE, "httpd", "-f", "-h", "/etc")
    web = cli("run", "-d", "--network", front, "--network-alias", "web", "-p", "80", *serve).out
    port = cli("port", web, "80").out.splitlines()[0].rpartition(":")[2]
    assert "root" in wait_for(lambda: project.engine.fetch(port, "/passwd"), "the published port")
    get = (IMAGE, "wget", "-qO-")
    assert "root" in cli("run", "--rm", "--network", front, *get, "web/passwd").out
    assert (
        "root" in cli("run", "--rm", "--network", f"container:{web}", *get, "127.0.0.1/passwd").out
    )
    cli("network", "connect", "--alias", "second", back, web)
    assert back in json.loads(cli("inspect", web).out)[0]["NetworkSettings"]["Networks"]
    cli("network", "disconnect", back, web)
    assert cli("network", "ls", "--filter", "label=a=b", "--format", "{{.Name}}").out == front
    assert front in cli("network", "inspect", front).out
    cli("kill", web)
    cli("rm", "-f", web)
    cli("network", "rm", front)
    cli("network", "prune", "-f")
    assert back not in cli("network", "ls").out


def images(project, client):
    cli = functools.partial(project.cli, client=client)
    tag = f"localhost/{unique('app')}"
    project.write("file", "built")
    project.write("Dockerfile", f"FROM {IMAGE}\nARG WORD\nCOPY file /\nRUN echo $WORD >>/file\n")
    flags = ["--build-arg", "WORD=here", "--label", "a=b", "--no-cache"]
    cli("build", *flags, "-t", f"{tag}:1", ".")
    assert project.run(f"{tag}:1", "cat", "/file", client=client).out == "builthere"
    cli("tag", f"{tag}:1", f"{tag}:2")
    cli("save", "-o", "image.tar", f"{tag}:2")
    cli("rmi", f"{tag}:2")
    cli("load", "-i", "image.tar")
    container = cli("create", f"{tag}:2", "true").out
    cli("commit", "--change", "ENV A=b", container, f"{tag}:3")
    cli("export", "-o", "root.tar", container)
    cli("import", "root.tar", f"{tag}:4")
    cli("rm", container)
    cli("rmi", *(f"{tag}:{n}" for n in (4, 3, 2, 1)))
    assert tag not in cli("images").out


def pods(project, client):
    cli = functools.partial(project.cli, client=client)
    name = unique("pod")
    cli("pod", "create", "--name", name, "--label", "a=b", "--hostname", "shared", "-p", "18080:80")
    idle = "trap exit TERM; httpd -h /etc; sleep 3600 & wait"
    cli("run", "-d", "--pod", name, "-v", f"{project.project}:/src", IMAGE, "sh", "-c", idle)
    get = ("run", "--rm", "--pod", name, IMAGE, "wget", "-qO-", "127.0.0.1/passwd")
    wait_for(lambda: "root" in cli(*get, check=False).out, "the pod's server")
    assert "root" in project.engine.fetch(18080, "/passwd")
    assert cli("pod", "ps", "--format", "{{.Name}}").out == name
    assert name in cli("pod", "inspect", name).out
    assert name in cli("ps", "--pod").out
    cli("pod", "exists", name)
    cli("pod", "stop", name)
    cli("pod", "start", name)
    assert cli("pod", "ps", "--format", "{{.Status}}").out == "Running"
    cli("pod", "rm", "-f", name)
    assert cli("pod", "ps", "-q").out == cli("ps", "-aq").out == ""

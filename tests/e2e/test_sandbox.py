"""Real clients inside the real sandbox runtime, with only the proposed settings."""

import hashlib
import json
import os

import pytest

from claude_session import Session
from harness import IMAGE, unique, wait_for

RUN = "run --rm --network=none"
SERVE = (
    "sh -c 'trap exit TERM; echo served >/tmp/index.html; httpd -p 80 -h /tmp; sleep 999 & wait'"
)
# Connects at the first try, as a test suite does; only the server in the container may be slow.
FETCH = """
listens() { (exec 3<>/dev/tcp/127.0.0.1/$1) 2>/dev/null; }
fetch() { listens $1 && curl -sf --retry 30 --retry-delay 1 --retry-all-errors localhost:$1; }
"""


@pytest.fixture
def session(make_gateway):
    return Session.begin(make_gateway)


def serve_on_host(engine, port, kind="TCP"):
    """A service of the user's on the host's loopback."""
    listen = f"{kind}-LISTEN:{port},bind=127.0.0.1,fork,reuseaddr"
    server = engine.exec("socat", listen, "SYSTEM:echo private", background=True)
    wait_for(lambda: engine.exec("ss", "-Hln", f"sport = :{port}").out)
    return server


@pytest.mark.engines("docker26", "podman5-rootless")
def test_clients_work_unchanged(session, engine):
    for client in engine.clients:
        result = session.run(f"""set -e
            {client} {RUN} {IMAGE} echo hello
            echo piped | {client} {RUN} -i {IMAGE} sh -c 'cat; sleep 0.2; echo late'
            {client} {RUN} {IMAGE} sh -c 'exit 7' || echo status $?
            {client} {RUN} --privileged {IMAGE} true 2>&1 | grep -o 'container-gateway: privileged'
        """)
        expected = ["hello", "piped", "late", "status 7", "container-gateway: privileged"]
        assert result.out.splitlines() == expected


@pytest.mark.engines("docker26")
def test_a_large_stream_arrives_whole(session):
    content = os.urandom(20_000_000)
    session.gateway.write("blob", content)
    result = session.run(f"docker {RUN} -i {IMAGE} cat <blob | sha256sum")
    assert result.out.split()[0] == hashlib.sha256(content).hexdigest()


@pytest.mark.engines("main")
def test_builds_work(session, engine):
    session.gateway.write("app/greeting", "built")
    session.gateway.write("app/Dockerfile", f"FROM {IMAGE}\nCOPY greeting /\nRUN cp /greeting /b\n")
    for client in engine.clients:
        tag = f"localhost/{unique()}:1"
        result = session.run(f"{client} build -t {tag} app >&2 && {client} {RUN} {tag} cat /b")
        assert result.out == "built"


@pytest.mark.engines("main")
def test_a_compose_server_is_on_localhost_for_this_and_later_commands(session):
    service = {"image": IMAGE, "command": SERVE, "ports": ["18080:80"]}
    session.gateway.write("compose.yaml", json.dumps({"services": {"web": service}}))
    assert session.run(FETCH + "docker compose up -d >&2 && fetch 18080").out == "served"
    assert session.run(FETCH + "fetch 18080").out == "served"
    session.run(FETCH + "docker compose down && while listens 18080; do sleep 0.1; done")


@pytest.mark.engines("docker26")
def test_a_bound_project_keeps_the_rules_of_the_sandbox(session):
    session.settings = session.settings | {"permissions": {"deny": ["Read(.env)", "Edit(ci/**)"]}}
    session.gateway.write("app/.env", "token")
    session.gateway.write("ci/run")
    session.run(f"docker run -d --name box --network=none -v $PWD:/src -w /src {IMAGE} sleep 999")
    # By now the sandbox has removed the placeholders that it had during that command.
    script = "cat app/.env; for f in new ci/run .mcp.json; do touch $f && echo $f; done; true"
    assert session.run(f"docker exec box sh -c '{script}'; docker kill box >&2").out == "new"


@pytest.mark.engines("old")
def test_random_ports_and_ranges_are_mirrored(session, engine):
    result = session.run(f"""{FETCH} set -e
        id=$({engine.kind} run -d -p 80 -p 18090-18091:90-91 {IMAGE} {SERVE})
        listens 18091
        fetch $({engine.kind} port $id 80/tcp | cut -d: -f2)
    """)
    assert result.out == "served"


@pytest.mark.engines("docker26")
def test_it_works_where_the_sandbox_hides_the_private_files(session):
    private, settings = session.runtime_directory, session.settings
    settings["sandbox"]["filesystem"]["denyRead"] = ["~/", str(private.parent)]
    session.settings = settings
    session.env_file.unlink()
    session.start()
    session.gateway.docker("run", "-d", "-p", "18081:80", IMAGE, "httpd", "-f", "-h", "/etc")
    result = session.run(FETCH + f"listens 18081 && ! ls {private} && docker ps -q | wc -l")
    assert result.out == "1"


@pytest.mark.engines("main", "podman4")
def test_the_engine_and_other_ports_stay_out_of_reach(session, other_gateway, engine):
    serve_on_host(engine, 18070)
    other_gateway.sleeper("-p", "18071:80")
    result = session.run(f"""{FETCH}
        socat - UNIX-CONNECT:{engine.socket} 2>&1 | grep -o 'Operation not permitted'
        docker run -d -p 18070:80/udp {IMAGE} {SERVE} >&2
        docker run -d -p 18070:80 {IMAGE} {SERVE} >&2
        for client in {" ".join(engine.clients)}; do
            $client run -d --network=none -p 18070:80 {IMAGE} {SERVE} >&2
        done
        docker network create --internal closed >&2
        docker run -d --network=closed -p 18070:80 {IMAGE} {SERVE} >&2
        for port in 18070 18071; do
            listens $port || echo closed
            curl -s --noproxy '' -o /dev/null -w '%{{http_code}}\\n' 127.0.0.1:$port
        done
    """)
    assert result.out.splitlines() == ["Operation not permitted", *["closed", "403"] * 2]


@pytest.mark.engines("podman5")
def test_without_the_setting_nothing_listens_and_the_error_quotes_it(make_gateway, engine):
    session = Session(make_gateway(start=False, tap=False)).set_up()
    port, settings = session.port, session.settings
    line = json.dumps({"sandbox": {"network": settings["sandbox"].pop("network")}})
    session.settings = settings
    session.start()
    assert session.gateway.api.answers()
    assert engine.exec("ss", "-Hltn", f"sport = :{port}").out == ""
    for client in engine.clients:
        result = session.run(f"{client} ps", check=False)
        assert result.returncode != 0 and line in result.stderr
    assert "port-not-allowed" in session.hook("PostToolUseFailure", error=result.stderr).out


@pytest.mark.engines("docker26")
def test_the_bridge_is_silent_and_never_fails_a_command(session):
    lines = session.env_file.read_text()
    twice = session.run(f"set -eu\n{lines}\ndocker ps -q; echo $DOCKER_HOST")
    assert twice.output == f"tcp://127.0.0.1:{session.port}\n"
    outside = session.gateway.exec("sh", "-euc", lines + "echo $DOCKER_HOST")
    assert outside.output == f"unix://{session.gateway.docker_socket}\n"
    session.gateway.command("stop")
    assert session.run("echo alone").output == "alone\n"
    error = session.run("docker ps", check=False).stderr
    assert "the gateway does not listen" in error
    assert "cannot-connect" in session.hook("PostToolUseFailure", error=error).out


@pytest.mark.engines("docker26")
def test_doctor_passes_inside_the_sandbox(session):
    report = json.loads(session.run(f"{session.gateway.binary} doctor --json").stdout)
    passed = {check["name"] for check in report["checks"] if check["ok"]}
    assert {"engine", "gateway", "variables", "allowed request", "refused request"} <= passed

"""Docker Compose."""

import json
import subprocess

from harness import IMAGE, wait_for

DOCKERFILE = f"""\
FROM {IMAGE}
ARG GREETING
RUN mkdir /www /app && echo "$GREETING" >/www/index.html
CMD ["sh", "-c", "trap exit TERM; httpd -h /www; echo serving; sleep 3600 & wait"]
"""

STACK = f"""\
services:
  web:
    build: {{context: web, args: {{GREETING: hello}}}}
    restart: unless-stopped
    ports: ["80"]
    networks: [front, back]
    volumes: ["./public:/www/public:ro", "./logs:/logs"]
    secrets: [token]
    env_file: [web.env]
    depends_on: {{db: {{condition: service_healthy}}}}
    healthcheck: {{test: [CMD, wget, -qO-, 127.0.0.1], interval: 1s, retries: 60}}
    develop:
      watch: [{{action: sync, path: app, target: /app}}]
  db:
    image: {IMAGE}
    command: [sh, -c, "trap exit TERM; echo row >/data/table; httpd -h /data; sleep 3600 & wait"]
    restart: always
    init: true
    networks: {{back: {{aliases: [database]}}}}
    volumes: ["data:/data", ".:/src", /src/node_modules]
    tmpfs: [/run]
    deploy: {{resources: {{limits: {{memory: 64M}}}}}}
    healthcheck: {{test: [CMD-SHELL, wget -qO- 127.0.0.1/table], interval: 1s, retries: 60}}
networks:
  front:
  back: {{internal: true}}
volumes:
  data:
secrets:
  token: {{file: ./token.txt}}
"""


def stack(project):
    compose = project.compose
    project.write("compose.yaml", STACK)
    project.write("web/Dockerfile", DOCKERFILE)
    project.write("public/page", "public")
    project.write("token.txt", "sesame")
    project.write("web.env", "MODE=test\n")
    project.write("app/first", "1")

    with project.engine.health_checks():
        compose("up", "--build", "--wait", timeout=240)
        containers = compose("ps", "-q").out.split()
        assert len(containers) == 2
        port = compose("port", "web", "80").out.rpartition(":")[2]
        assert project.engine.fetch(port) == "hello\n"
        assert project.engine.fetch(port, "/public/page") == "public"

        again = compose("up", "--wait")
        assert compose("ps", "-q").out.split() == containers, again

        script = "cat /run/secrets/token; echo $MODE >/logs/mode; wget -qO- database/table"
        assert compose("exec", "-T", "web", "sh", "-c", script).out == "sesamerow"
        assert (project.project / "logs/mode").read_text() == "test\n"
        assert compose("run", "--rm", "-T", "db", "cat", "/src/token.txt").out == "sesame"
        _follow_logs(project)
        compose("cp", "token.txt", "web:/tmp/copy")
        compose("cp", "web:/tmp/copy", "copy.txt")
        assert (project.project / "copy.txt").read_text() == "sesame"
        assert project.project.name in compose("ls").out
        assert json.loads(compose("images", "--format", "json").out)
        compose("restart", "web")
        _watch(project)

    compose("down", "-v", "--rmi", "local")
    for listing in (["ps", "-a"], ["volume", "ls"], ["network", "ls"], ["images"]):
        assert project.project.name not in project.docker(*listing).out


def _start(project, *arguments):
    log = project.base / f"{arguments[0]}.log"
    with log.open("w") as output:
        child = project.compose(
            *arguments, background=True, stdin=subprocess.DEVNULL, stdout=output
        )
    return child, log


def _follow_logs(project):
    child, log = _start(project, "logs", "-f", "web")
    wait_for(lambda: "serving" in log.read_text(), "the first log line")
    project.compose("exec", "-T", "web", "sh", "-c", "echo later >/proc/1/fd/1")
    wait_for(lambda: "later" in log.read_text(), "a later log line")
    child.kill()


def _watch(project):
    child, log = _start(project, "watch", "--no-up")
    wait_for(lambda: "Watch enabled" in log.read_text() or child.poll() is not None, "watch")
    assert child.poll() is None, log.read_text()

    def synced():
        project.write("app/second", "2")
        return project.compose("exec", "-T", "web", "cat", "/app/second", check=False).out == "2"

    wait_for(synced, "watch to copy the file", interval=1)
    child.terminate()
    child.wait(60)

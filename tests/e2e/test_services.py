"""The files that service managers and shells read, as `meson install` lays them out."""

import os
import plistlib
import re
import socket
import subprocess

import pytest

from harness import IMAGE, REPOSITORY, gateway_binary, wait_for
from harness.process import run


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The prefix of a staged install of the build under test."""
    stage = tmp_path_factory.mktemp("stage")
    run(["meson", "install", "--no-rebuild", "-C", gateway_binary().parent, "--destdir", stage])
    return next(stage.glob("**/bin/container-gateway")).parents[1]


@pytest.fixture(scope="module")
def commands():
    """Each command's long options, from the program's own help."""
    overview = run([gateway_binary(), "--help"]).stdout
    names = re.findall(r"^  ([a-z]+)  ", overview, re.MULTILINE)
    assert "serve" in names
    return {
        name: set(re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", help_text, re.MULTILINE))
        for name in names
        for help_text in [run([gateway_binary(), name, "--help"]).stdout]
    }


def unit(installed, kind):
    return next(installed.glob(f"*/systemd/user/container-gateway@.{kind}")).read_text()


def setting(text, key, project):
    """The values of a key, with the project in place of %f."""
    values = re.findall(rf"^{key}=(.*)$", text, re.MULTILINE)
    return [[word.replace("%f", str(project)) for word in value.split()] for value in values]


def test_systemd_accepts_the_units(installed, tmp_path):
    for kind in ("service", "socket"):
        text = re.sub(r"(?m)^ExecStart=\S+", f"ExecStart={gateway_binary()}", unit(installed, kind))
        (tmp_path / f"container-gateway@.{kind}").write_text(text)
    instance = run(["systemd-escape", "--path", "/srv/my project-1"]).out
    names = [f"container-gateway@{instance}.{kind}" for kind in ("service", "socket")]
    env = os.environ | {"SYSTEMD_UNIT_PATH": f"{tmp_path}:", "XDG_RUNTIME_DIR": str(tmp_path)}
    result = run(["systemd-analyze", "--user", "--man=no", "verify", *names], env=env)
    assert "container-gateway" not in result.output


@pytest.mark.engines("main-podman")
def test_the_first_connection_starts_the_service(make_gateway, installed):
    gateway = make_gateway(start=False, name="my project")
    gateway.run_dir.mkdir(parents=True, mode=0o700)
    listen = setting(unit(installed, "socket"), "ListenStream", gateway.project)
    ((_, *arguments),) = setting(unit(installed, "service"), "ExecStart", gateway.project)
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
        manager.bind(str(gateway.base / "notify"))
        manager.settimeout(60)
        passed = gateway.base_env | {"NOTIFY_SOCKET": manager.getsockname()}
        gateway.process = gateway.exec(
            "systemd-socket-activate",
            *(f"--listen={path}" for (path,) in listen),
            *(f"--setenv={name}={value}" for name, value in passed.items()),
            gateway.binary,
            *arguments,
            *gateway.engine_flags,
            background=True,
            stdin=subprocess.DEVNULL,
        )
        wait_for(gateway.podman_socket.exists, "the sockets")
        inode = gateway.docker_socket.stat().st_ino
        assert gateway.command("status", check=False).returncode == 3

        for client in ("docker", "podman"):
            assert gateway.run(IMAGE, "echo", "hello", client=client).out == "hello"
        assert b"READY=1" in manager.recv(4096)
    assert gateway.stop() == 0
    assert gateway.docker_socket.stat().st_ino == inode, "the sockets are the service manager's"


@pytest.mark.engines("docker26")
def test_the_launchd_agents_command_serves_its_working_directory(make_gateway, installed):
    template = installed / "share/container-gateway/container-gateway.plist"
    program, *arguments = plistlib.loads(template.read_bytes())["ProgramArguments"]
    assert program.endswith("/bin/container-gateway")
    gateway = make_gateway(start=False)
    gateway.command(*arguments, *gateway.engine_flags, background=True)
    wait_for(gateway.api.answers, "the gateway")
    assert gateway.api.get("/_ping").text == "OK"


def test_the_catalog_is_installed_where_refusals_point(installed):
    page = "docs/setup/sandbox-troubleshooting.md"
    copy = installed / "share/doc/container-gateway" / page
    assert copy.read_text() == (REPOSITORY / page).read_text()


def test_the_manual_page_covers_every_command_and_option(installed, commands):
    page = installed / "share/man/man1/container-gateway.1"
    run(["mandoc", "-T", "lint", "-W", "warning", page])
    text = re.sub(".\b", "", run(["mandoc", "-T", "ascii", "-O", "width=500", page]).stdout)
    assert set(commands) <= set(re.findall(r"^ +([a-z]+)\b", text, re.MULTILINE))
    assert set().union(*commands.values()) <= set(re.findall(r"--[a-z-]+", text))


def test_bash_completes_commands_options_and_values(installed, commands):
    def complete(*words):
        script = """. "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
            _container_gateway "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}"
        """
        file = installed / "share/bash-completion/completions/container-gateway"
        return set(run(["bash", "-c", script, file, gateway_binary(), *words]).out.split())

    assert complete("") == {*commands, "--help", "--version"}
    assert complete("serve", "--") == commands["serve"]
    assert complete("serve", "--backend", "") == {"docker", "podman"}


@pytest.mark.parametrize(
    ("typed", "completed"),
    [("ex", "explain"), ("serve --extra-b", "ind-root"), ("serve --backend p", "podman")],
)
def test_zsh_completes_at_a_prompt(installed, typed, completed):
    script = """zmodload zsh/zpty; zpty shell zsh -f
        zpty -w shell "fpath+=($0); autoload compinit; compinit -uD; echo READ''Y"
        zpty -r shell seen '*READY*'
        zpty -n -w shell "container-gateway $1"$'\\t'
        zpty -r shell seen "*${2[-4,-1]}*" && print -r -- $seen
    """
    folder = next(installed.glob("share/zsh/*"))
    env = os.environ | {"PATH": f"{gateway_binary().parent}:{os.environ['PATH']}", "TERM": "dumb"}
    result = run(["zsh", "-c", script, folder, typed, completed], env=env, timeout=60)
    assert completed in re.sub(".\b", "", result.stdout)

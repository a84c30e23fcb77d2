"""Installed outside the checkout, the gateway does its main job. Each test builds it afresh."""

import shutil

import pytest

from harness import IMAGE, REPOSITORY, unique
from harness.process import SYSTEM_PATH, run

pytestmark = pytest.mark.engines("podman5")


def assert_main_job(gateway):
    assert gateway.run(IMAGE, "echo", "hello", client="docker").out == "hello"
    refused = gateway.run("-v", f"{gateway.outside}:/x", IMAGE, client="docker", check=False)
    assert "container-gateway: bind-mount: " in refused.stderr
    assert "docs/setup/sandbox-troubleshooting.md" in refused.stderr
    # A build on Podman needs the tar helper, which is a program of its own.
    gateway.write("Dockerfile", f"FROM {IMAGE}\nRUN true\n")
    gateway.podman("build", "-t", f"localhost/{unique()}", ".")


def test_quickstart_from_a_clone(make_gateway):
    gateway = make_gateway(start=False)
    clone, prefix = gateway.base / "clone", gateway.base / "prefix"
    run(["git", "clone", "--quiet", REPOSITORY.as_uri(), clone])
    env = {"PREFIX": prefix, "PATH": SYSTEM_PATH, "DOCKER_HOST": None, "CONTAINER_HOST": None}
    quickstart = [clone / "contrib/quickstart", gateway.project, *gateway.engine_flags]
    result = gateway.exec(*quickstart, env=env, timeout=1800)
    assert "200 []" in result.stdout
    assert "container-gateway: bind-mount: " in result.stdout
    assert f"unix://{gateway.docker_socket}" in result.stdout
    shutil.rmtree(clone)
    assert_main_job(gateway)


def test_debian_package(make_gateway):
    gateway = make_gateway(start=False)
    build = ["env", "DEB_BUILD_OPTIONS=nocheck", REPOSITORY / "contrib/build-deb", gateway.base]
    package = run(build, timeout=1800).out
    # Overlays in a mount namespace take the install, so the machine stays as it was.
    install_and_serve = """
        for folder in /usr /var /etc; do
            mkdir -p "$0/upper$folder" "$0/work$folder"
            mount -t overlay -o "lowerdir=$folder,upperdir=$0/upper$folder,workdir=$0/work$folder" \
                overlay $folder
        done
        dpkg --no-triggers --install "$1"
        shift
        test -f /usr/lib/systemd/user/container-gateway@.socket
        test -f /usr/share/doc/container-gateway/docs/setup/sandbox-troubleshooting.md
        /usr/bin/container-gateway serve --daemon --project "$PWD" "$@"
    """
    script = ["sh", "-ec", install_and_serve, gateway.base, package, *gateway.engine_flags]
    gateway.exec("unshare", "--mount", "--propagation=slave", *script)
    assert_main_job(gateway)

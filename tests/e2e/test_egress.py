"""The three --egress modes, with a stand-in proxy on the engine's loopback."""

import pytest

from harness import IMAGE, unique, wait_for

pytestmark = pytest.mark.engines("main")

PORT = 18899
FETCH = ("sh", "-c", "timeout 30 wget -Y off -qO- $HTTP_PROXY/marker")


@pytest.fixture
def proxy(engine):
    (engine.home / "marker").write_text("through the proxy")
    server = engine.exec("/bin/busybox", "httpd", "-f", "-p", f"127.0.0.1:{PORT}", background=True)
    wait_for(lambda: engine.fetch(PORT, "/marker"))
    yield
    server.kill()
    server.wait()


def serve(make_gateway, mode, *flags):
    return make_gateway(flags=["--egress", mode, "--egress-port", PORT, *flags])


@pytest.mark.engines("main-docker", "podman5")
def test_containers_reach_the_proxy(make_gateway, engine, proxy):
    gateway = serve(make_gateway, "inject-if-available")
    network = unique()
    gateway.cli("network", "create", network)
    for client in engine.clients:
        assert gateway.cli("run", "--rm", IMAGE, *FETCH, client=client).out == "through the proxy"
    container = gateway.cli("create", "--network", network, IMAGE, *FETCH).out
    gateway.stop()
    gateway.start()
    assert gateway.cli("start", "-a", container).out == "through the proxy"
    own = gateway.run("-e", "HTTP_PROXY=mine", IMAGE, "sh", "-c", "echo $HTTP_PROXY $NO_PROXY").out
    assert own.startswith("mine localhost,")


@pytest.mark.engines("podman5-rootless")
def test_a_proxy_on_the_loopback_is_out_of_a_rootless_containers_reach(make_gateway, proxy):
    result = serve(make_gateway, "inject-if-available").run(IMAGE, "env", client="docker")
    assert "PROXY" not in result.stdout and "no proxy variables were set" in result.stderr


def test_the_host_can_be_named(make_gateway, proxy):
    gateway = serve(make_gateway, "require", "--egress-host", "proxy.test")
    assert f"HTTPS_PROXY=http://proxy.test:{PORT}" in gateway.run(IMAGE, "env").out


def test_off(make_gateway, proxy):
    assert "PROXY" not in serve(make_gateway, "off").run(IMAGE, "env").out


def test_without_a_proxy(make_gateway):
    assert "PROXY" not in serve(make_gateway, "inject-if-available").run(IMAGE, "env").out
    gateway = serve(make_gateway, "require")
    with gateway.tap.sees_nothing():
        assert gateway.api.post("/containers/create", {"Image": IMAGE}).rule == "egress-required"

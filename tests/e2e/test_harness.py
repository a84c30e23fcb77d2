"""The harness itself: other tests trust the engines to work and the tap to miss nothing."""

import contextlib
import copy

import pytest

from harness import IMAGE, Tap, unique


@pytest.fixture
def tapped(engine):
    """The engine, with its clients going through a tap."""
    view = copy.copy(engine)
    view.docker_socket = view.podman_socket = engine.directory / unique("tap")
    with contextlib.closing(Tap(view.docker_socket, engine.socket)) as view.tap:
        engine.adopt(view.docker_socket)
        yield view


def test_the_tap_carries_output_that_follows_the_end_of_input(tapped):
    for client in tapped.clients:
        tapped.tap.clear()
        result = tapped.run("-i", IMAGE, "sh", "-c", "cat; echo after", input="x\n", client=client)
        assert result.stdout == "x\nafter\n"
        (create,) = tapped.tap.find("POST", "/containers/create$")
        assert IMAGE.encode() in create.body
        assert not tapped.tap.find("RAW")


@pytest.mark.engines("docker26")
def test_the_tap_notices_a_change_after_a_chunked_body(tapped):
    with contextlib.closing(tapped.api.connection()) as connection:
        connection.request("POST", "/containers/create", iter([b'{"Image":', b'"absent"}']))
        connection.getresponse().read()
        assert tapped.tap.requests[-1].json() == {"Image": "absent"}
        with pytest.raises(AssertionError, match="DELETE"), tapped.tap.sees_nothing():
            connection.request("DELETE", "/containers/absent")
            connection.getresponse().read()

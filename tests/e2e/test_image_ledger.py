"""The ledger outlasts crashes and a full disk, and losing it loses no image."""

import http.client
import json
import random
import threading
import time

import pytest

from harness import IMAGE
from image_tools import archive, image_id, make_image, new_tag, upload

pytestmark = pytest.mark.engines("main-docker")


def ledger(gateway):
    return next(gateway.home.glob(".local/state/container-gateway/*/images.json"))


def test_kill_during_writes(engine, make_gateway):
    gateway = make_gateway(tap=False)
    name = new_tag()
    images = [make_image(gateway), make_image(gateway, name)]
    target = "/tag?repo={}&tag={}".format(*name.split(":"))
    moves = []

    def move_back_and_forth():
        try:
            while True:
                moves.append(gateway.api.post(f"/images/{images[len(moves) % 2]}{target}").status)
        except (OSError, http.client.HTTPException):
            pass

    delays = random.Random(1)
    for _ in range(15):
        mover = threading.Thread(target=move_back_and_forth)
        mover.start()
        time.sleep(delays.uniform(0.02, 0.1))
        gateway.kill()
        mover.join()
        assert json.loads(ledger(gateway).read_text())["version"] == 1
        gateway.start()
    assert set(moves) <= {201}
    assert gateway.api.delete(f"/images/{name}").status == 200


def test_a_full_disk(engine, make_gateway):
    gateway = make_gateway(start=False)
    state = gateway.home / ".local/state"
    state.mkdir(parents=True, exist_ok=True)
    engine.exec("mount", "-t", "tmpfs", "-o", "size=256k,mode=700", "tmpfs", state)
    try:
        gateway.start()
        before, during, after = new_tag(), new_tag(), new_tag()
        make_image(gateway, before)
        engine.exec("dd", "if=/dev/zero", f"of={state}/filler", check=False)
        make_image(gateway, during)
        assert "cannot write the image ledger" in gateway.log
        context = archive({"Dockerfile": f"FROM {IMAGE}\n", "file": "x" * 500_000})
        refused = upload(gateway, "/build", context)
        assert refused.status == 507 and "no room" in refused.message
        engine.exec("rm", state / "filler")
        make_image(gateway, after)
        gateway.kill()
        gateway.start()
        for name in (before, during, after):
            assert gateway.api.delete(f"/images/{name}").status == 200
    finally:
        engine.exec("umount", "--lazy", state)


@pytest.mark.parametrize("content", ['{"version": 1, "dock', '{"version": 2}', None])
def test_a_ledger_that_cannot_be_used(engine, gateway, content):
    name, later = new_tag(), new_tag()
    image = make_image(gateway, name)
    gateway.stop()
    file = ledger(gateway)
    if content:
        file.write_text(content)
    else:
        file.unlink()
    gateway.start()
    assert gateway.api.delete(f"/images/{name}").rule == "image-tag"
    gateway.docker("image", "prune", "--all", "--force")
    assert image_id(engine, name) == image
    make_image(gateway, later)
    assert gateway.api.delete(f"/images/{later}").status == 200
    if content:
        assert "image ledger" in gateway.log
        assert content in [kept.read_text() for kept in file.parent.glob("images.json*")]


def test_two_projects_race_for_a_name(engine, make_gateway):
    first = make_gateway(tap=False)
    gateways = [first, make_gateway(tap=False, home=first.home)]
    images = [make_image(gateway) for gateway in gateways]
    for _ in range(10):
        name, statuses = new_tag(), [None, None]

        def claim(side, name=name, statuses=statuses):
            target = "/images/{}/tag?repo={}&tag={}".format(images[side], *name.split(":"))
            statuses[side] = gateways[side].api.post(target).status

        threads = [threading.Thread(target=claim, args=(side,)) for side in (0, 1)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert sorted(statuses) == [201, 403]
        assert image_id(engine, name) == images[statuses.index(201)]

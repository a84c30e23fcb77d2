"""Every archive reaches the engine as the tar helper wrote it."""

import io
import os
import stat
import tarfile

import pytest

from binds_support import PINNING, copy_in, copy_out, created, state
from faults import read_until
from harness import IMAGE, unique, wait_for
from image_tools import archive, entries, image_id, link, new_tag, upload
from mock_engine import chunk

LIBPOD = "/v5.0.0/libpod"
COMPRESSIONS = ["gz", "bz2", "xz"]
DEVICE = {"type": tarfile.CHRTYPE, "devmajor": 1, "devminor": 3, "mode": 0o666}
DEVICES = {
    "char": DEVICE,
    "block": DEVICE | {"type": tarfile.BLKTYPE},
    "again": {"type": tarfile.LNKTYPE, "linkname": "char"},
}
CAPABILITY = "\x01\0\0\x02\x01" + "\0" * 15


def sent(gateway, method, path):
    """The members of the last archive that the engine got on that route, read as a plain tar."""
    body = gateway.tap.find(method, path)[-1].body
    with tarfile.open(fileobj=io.BytesIO(body), mode="r:") as tar:
        return {member.name: member for member in tar}


def begin_upload(gateway, method, target):
    """Send a part of an archive, and leave the connection waiting for the rest."""
    connection = gateway.api.connect()
    head = f"{method} {target} HTTP/1.1\r\nHost: d\r\nTransfer-Encoding: chunked\r\n\r\n"
    whole = archive({"large": os.urandom(4 << 20)})
    connection.sendall(head.encode() + chunk(whole[: 2 << 20]))
    return connection, chunk(whole[2 << 20 :]) + chunk(b"")


@PINNING
def test_a_copy_leaves_no_device_and_no_rights_in_the_project(gateway):
    container = gateway.sleeper("-v", f"{gateway.project}:/src")
    files = DEVICES | {
        "user": {"mode": 0o4755},
        "group": {"mode": 0o2755},
        "capable": {"mode": 0o755, "pax_headers": {"SCHILY.xattr.security.capability": CAPABILITY}},
        "plain": "text",
    }
    gateway.cli("cp", "-", f"{container}:/src", input=archive(files), text=False)
    assert not set(DEVICES) & set(os.listdir(gateway.project))
    for name in ("user", "group", "capable"):
        path = gateway.project / name
        assert (stat.S_IMODE(path.stat().st_mode), os.listxattr(path)) == (0o755, [])
    assert (gateway.project / "plain").read_text() == "text"
    assert any("3 device nodes" in entry.get("detail", "") for entry in gateway.audit())


def test_a_copy_without_binds_keeps_all_but_devices(gateway):
    container = gateway.sleeper()
    long = "folder/" + "é" * 120
    files = DEVICES | {
        "user": {"mode": 0o4755, "mtime": 1000000000},
        "folder": {"type": tarfile.DIRTYPE, "mode": 0o750},
        long: "text",
        "hard": {"type": tarfile.LNKTYPE, "linkname": long},
        "soft": link("/etc/passwd"),
        "pipe": {"type": tarfile.FIFOTYPE},
    }
    assert copy_in(gateway, container, "/tmp", files).status == 200
    script = "cd /tmp; echo *; stat -c '%a %Y' user; stat -c %h hard; cat folder/*; readlink soft"
    assert gateway.cli("exec", container, "sh", "-c", script).out.splitlines() == [
        "folder hard pipe soft user",
        "4755 1000000000",
        "2",
        "text/etc/passwd",
    ]


@pytest.mark.parametrize("compression", COMPRESSIONS)
def test_a_compressed_copy_runs_nothing_of_the_containers(gateway, compression):
    container = gateway.sleeper()
    plant = """mkdir -p /usr/bin; for name in xz unpigz; do rm -f /bin/$name
        printf '#!/bin/sh\\ntouch /ran\\n' >/usr/bin/$name; chmod +x /usr/bin/$name; done"""
    gateway.cli("exec", container, "sh", "-c", plant)
    response = copy_in(gateway, container, "/tmp", {"file": "text"}, compression)
    assert copy_out(gateway, container, "/ran").status == 404
    assert response.status == 200
    assert list(sent(gateway, "PUT", "/archive")) == ["file"]
    assert entries(copy_out(gateway, container, "/tmp/file").body) == {"file": b"text"}


@pytest.mark.engines("main")
def test_a_copy_stays_in_its_directory(gateway):
    container = gateway.sleeper()
    for files in (
        {"../escaped": "x"},
        {"way": link("/"), "way/escaped": "x"},
        {"way": link("/etc"), "escaped": {"type": tarfile.LNKTYPE, "linkname": "way/passwd"}},
        {"BZh91AY/file": "an engine would take this name for bzip2"},
    ):
        assert copy_in(gateway, container, "/tmp", files).rule == "archive"
    assert gateway.cli("exec", container, "find", "/", "-xdev", "-name", "escaped").out == ""


@pytest.mark.engines("main")
@pytest.mark.parametrize("running", [True, False])
def test_a_broken_copy_is_an_error_and_an_empty_one_is_none(gateway, running):
    container = gateway.sleeper() if running else created(gateway, [])
    target = f"/containers/{container}/archive?path=/tmp"
    for body in (b"no archive" * 100, archive({"large": os.urandom(1 << 20)})[:500000]):
        response = gateway.api.put(target, body=body)
        assert response.status == 400 and "not a whole tar archive" in response.message
    assert gateway.api.put(target, body=archive({})).status == 200
    assert state(gateway.engine, container) in (["running"] if running else ["created"])


@pytest.mark.parametrize("compression", ["", "xz"])
def test_an_import_is_written_afresh(gateway, compression):
    name = new_tag()
    data = archive(DEVICES | {"user": {"mode": 0o4755}}, compression)
    gateway.cli("import", "-", name, input=data, text=False)
    members = sent(gateway, "POST", "/images/(create|import)")
    assert {name: member.mode for name, member in members.items()} == {"user": 0o4755}
    assert image_id(gateway.engine, name)


@pytest.mark.engines("main-podman")
def test_a_volume_import_is_written_afresh_and_stays_in_the_volume(gateway):
    volume = unique()
    gateway.podman("volume", "create", volume)
    data = archive(DEVICES | {"file": "text", "way": link(gateway.outside)}, "gz")
    gateway.podman("volume", "import", volume, "-", input=data, text=False)
    assert list(sent(gateway, "POST", "/import")) == ["file", "way"]
    assert gateway.run("-v", f"{volume}:/v", IMAGE, "ls", "/v").out.split() == ["file", "way"]
    upload(gateway, f"{LIBPOD}/volumes/{volume}/import", archive({"way/escaped": "x"}))
    assert os.listdir(gateway.outside) == []


@pytest.mark.engines("main-podman")
def test_a_stalled_volume_import_holds_up_only_its_volumes_removal(gateway):
    volume = unique()
    gateway.podman("volume", "create", volume)
    connection, rest = begin_upload(gateway, "POST", f"{LIBPOD}/volumes/{volume}/import")
    with connection:
        wait_for(lambda: gateway.tap.find("POST", "/import"))
        gateway.podman("create", "-v", f"{unique()}:/v", IMAGE, timeout=20)
        assert gateway.api.delete(f"/volumes/{volume}").status == 409
        connection.sendall(rest)
        assert read_until(connection, b"\r\n").split()[1] == b"204"
    assert gateway.api.delete(f"/volumes/{volume}").status == 204


@pytest.mark.engines("main")
@pytest.mark.parametrize("binds", [True, False])
def test_a_stalled_copy_holds_up_nothing(gateway, binds):
    container = gateway.sleeper(*(["-v", f"{gateway.project}:/src"] if binds else []))
    connection, rest = begin_upload(gateway, "PUT", f"/containers/{container}/archive?path=/tmp")
    with connection:
        assert gateway.cli("exec", container, "echo", "runs", timeout=20).out == "runs"
        assert copy_out(gateway, container, "/etc/passwd").status == 200
        connection.sendall(rest)
        assert read_until(connection, b"\r\n").split()[1] == b"200"
    assert gateway.cli("exec", container, "stat", "-c%s", "/tmp/large").out == str(4 << 20)


@pytest.mark.engines("main")
def test_a_load_reaches_the_engine_uncompressed(gateway):
    name = new_tag()
    upload(gateway, "/images/create", archive({"mark": name}), fromSrc="-", repo=name)
    saved = entries(gateway.api.get("/images/get", query={"names": name}).body)
    gateway.cli("rmi", name)
    gateway.cli("load", input=archive(saved, "xz"), text=False)
    assert "manifest.json" in sent(gateway, "POST", "/images/load")
    assert image_id(gateway.engine, name)
    assert upload(gateway, "/images/load", archive(saved | {"char": DEVICE})).rule == "host-path"

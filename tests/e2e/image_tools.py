"""What the tests of images and builds share."""

import contextlib
import io
import json
import secrets
import tarfile

from harness import unique, wait_for

LOGIN = ("tester", "open-sesame")
HTPASSWD = "tester:$2b$04$9.WRSNCgfJpui4dYiwwlAuzlJmJP3x0mDkkpUTGZGvykZKoEN51Gi\n"


def archive(files, compression=""):
    """A tar. A value is a file's content, or a TarInfo's attributes for an entry without any."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=f"w:{compression}") as tar:
        for name, value in files.items() if isinstance(files, dict) else files:
            entry = tarfile.TarInfo(name)
            if isinstance(value, dict):
                for key, setting in value.items():
                    setattr(entry, key, setting)
                tar.addfile(entry)
            else:
                content = value.encode() if isinstance(value, str) else value
                entry.size = len(content)
                tar.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


def link(target):
    return {"type": tarfile.SYMTYPE, "linkname": str(target)}


def entries(data):
    """The inverse of `archive`, for files and symbolic links."""
    with tarfile.open(fileobj=io.BytesIO(data)) as tar:
        return {
            entry.name: link(entry.linkname) if entry.issym() else tar.extractfile(entry).read()
            for entry in tar
            if not entry.isdir()
        }


def upload(endpoint, target, data, **query):
    headers = {"Content-Type": "application/x-tar"}
    return endpoint.api.post(target, body=data, query=query, headers=headers)


def image_id(endpoint, name):
    response = endpoint.api.get(f"/images/{name}/json")
    assert response.status in (200, 404), response
    return response.json()["Id"] if response.status == 200 else None


def new_tag():
    return f"localhost/{unique('image')}:1"


def make_image(endpoint, tag=None, **query):
    """Import an image like no other, and return its ID."""
    if tag:
        query["repo"] = tag
    data = archive({"mark": secrets.token_hex(8)})
    response = upload(endpoint, "/images/create", data, fromSrc="-", **query)
    assert response.status == 200, response
    return image_id(endpoint, json.loads(response.text.splitlines()[-1])["status"])


@contextlib.contextmanager
def registry(engine, private=False):
    """A registry on the engine's loopback; yields its address."""
    folder = engine.home / unique("registry")
    folder.mkdir()
    port = 20000 + secrets.randbelow(10000)
    settings = {
        "version": 0.1,
        "storage": {"filesystem": {"rootdirectory": str(folder)}},
        "http": {"addr": f"127.0.0.1:{port}"},
    }
    if private:
        (folder / "htpasswd").write_text(HTPASSWD)
        settings["auth"] = {"htpasswd": {"realm": "test", "path": str(folder / "htpasswd")}}
    (folder / "config.yml").write_text(json.dumps(settings))
    engine.adopt(folder)
    with (folder / "log").open("w") as log:
        command = ("docker-registry", "serve", folder / "config.yml")
        server = engine.exec(*command, background=True, stdout=log)
    try:
        wait_for(lambda: engine.fetch(port) is not None, "the registry")
        yield f"127.0.0.1:{port}"
    finally:
        server.kill()
        server.wait()


def remote(endpoint, verb, *arguments, **options):
    """`pull`, `push` or `build` with the engine's own CLI, for a registry without TLS."""
    plain = ["--tls-verify=false"] if endpoint.engine.is_podman else []
    return endpoint.cli(verb, *plain, *arguments, **options)

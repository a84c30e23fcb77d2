"""Run in a project by libraries.py, with the Python that has docker-py."""

import io
import os
import sys
import tarfile

import docker
from docker.types import LogConfig, Mount, Ulimit

image, name = sys.argv[1:]
client = docker.from_env(timeout=120)
logged = LogConfig(type="json-file")

assert client.ping()
assert client.info()["ServerVersion"]
assert client.containers.run(image, ["echo", "hi"], remove=True, log_config=logged) == b"hi\n"

network = client.networks.create(name, driver="bridge", labels={"a": "b"})
volume = client.volumes.create(name)
container = client.containers.run(
    image,
    ["sh", "-c", "trap exit TERM; echo ready; sleep 3600 & wait"],
    name=name,
    detach=True,
    environment={"MODE": "test"},
    labels={"a": "b"},
    ports={"80/tcp": None},
    network=name,
    mem_limit="64m",
    ulimits=[Ulimit(name="nofile", soft=512, hard=1024)],
    volumes={os.getcwd(): {"bind": "/src", "mode": "rw"}},
    mounts=[Mount("/data", name)],
)
assert next(container.logs(stream=True, follow=True)).startswith(b"r")
assert container.exec_run(["sh", "-c", "echo $MODE | tee /src/out; exit 3"]) == (3, b"test\n")
assert os.path.getsize("out") == 5
container.reload()
assert container.ports["80/tcp"][0]["HostPort"]
assert client.containers.list(filters={"label": "a=b"}) == [container]
assert "memory_stats" in container.stats(stream=False)

archive = io.BytesIO()
with tarfile.open(fileobj=archive, mode="w") as tar:
    tar.add("out")
assert container.put_archive("/data", archive.getvalue())
chunks, status = container.get_archive("/data/out")
assert status["size"] == 5
assert b"test\n" in b"".join(chunks)

container.stop()
container.wait()
container.remove()
volume.remove()
network.remove()
try:
    client.containers.get(name)
    sys.exit("the removed container is still there")
except docker.errors.NotFound:
    pass

dockerfile = io.BytesIO(f"FROM {image}\nRUN echo {name} >/built\n".encode())
built, _ = client.images.build(fileobj=dockerfile, tag=f"localhost/{name}:1", rm=True)
assert built in client.images.list()
client.images.remove(f"localhost/{name}:1")
print("done")

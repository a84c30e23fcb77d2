"""docker-py, Testcontainers for Node and the dev container CLI."""

import json
import shutil
from pathlib import Path

from harness import IMAGE, tool, unique, wait_for
from harness.process import run

HERE = Path(__file__).parent
RYUK_IMAGE = "localhost/ryuk-stand-in:test"


def docker_py(project):
    script = project.write("script.py", (HERE / "docker_py_script.py").read_text())
    assert project.exec(tool("clients") / "bin/python", script, IMAGE, unique("py")).out == "done"


def import_ryuk(project):
    """Ryuk's own image needs a registry. This one speaks its protocol with the docker CLI."""
    engine = project.engine
    if engine.api.get(f"/images/{RYUK_IMAGE}/json").status == 200:
        return
    root = project.base / "ryuk"
    shutil.copytree(tool("base") / "rootfs", root, symlinks=True)
    docker = tool("clients") / "bin/docker"
    shutil.copy(docker, root / "bin")
    shutil.copy(HERE / "ryuk.sh", root / "bin/ryuk")
    for library in run(["ldd", docker], check=False).out.split():
        if library.startswith("/"):
            (root / library[1:]).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(library, root / library[1:])
    archive = project.base / "ryuk.tar"
    run(["tar", "-C", root, "-cf", archive, "."])
    engine.docker("import", "-c", "ENV PATH=/bin", "-c", 'CMD ["/bin/ryuk"]', archive, RYUK_IMAGE)


def testcontainers(project):
    import_ryuk(project)
    script = project.write("script.cjs", (HERE / "testcontainers.cjs").read_text())
    project.write("site/page", "from a folder")
    project.write("image/Dockerfile", f"FROM {IMAGE}\nRUN echo built >/built\n")
    env = {
        "NODE_PATH": tool("node") / "node_modules",
        "RYUK_CONTAINER_IMAGE": RYUK_IMAGE,
        "TESTCONTAINERS_RYUK_PRIVILEGED": "true",
    }
    if Path("/.dockerenv").exists():  # it would take the engine for one on the container's host
        env["TESTCONTAINERS_HOST_OVERRIDE"] = "localhost"
    result = project.exec(shutil.which("node"), script, IMAGE, env=env, timeout=240)
    assert len(result.out) == 64, result
    left_running = f"/containers/{result.out}/json"
    wait_for(lambda: project.engine.api.get(left_running).status == 404, "Ryuk to reap")


def dev_container(project):
    configuration = {
        "build": {"dockerfile": "Dockerfile"},
        "containerEnv": {"MODE": "dev"},
        "mounts": ["source=${localWorkspaceFolderBasename}-cache,target=/cache,type=volume"],
        "appPort": [13000],
        "postCreateCommand": "echo $MODE >created",
    }
    project.write(".devcontainer/devcontainer.json", json.dumps(configuration))
    project.write(".devcontainer/Dockerfile", f"FROM {IMAGE}\nRUN echo built >/built\n")
    project.exec("git", "init", "-q")

    def devcontainer(verb, *arguments):
        program = tool("node") / "node_modules/@devcontainers/cli/devcontainer.js"
        options = ["--workspace-folder", ".", "--docker-path", project.engine.kind]
        return project.exec(shutil.which("node"), program, verb, *options, *arguments, timeout=240)

    first = json.loads(devcontainer("up").out)
    assert first["outcome"] == "success"
    assert (project.project / "created").read_text() == "dev\n"
    assert devcontainer("exec", "cat", "/built", "created").out == "built\ndev"
    assert first["containerId"].startswith(json.loads(devcontainer("up").out)["containerId"])

"""contrib/check-layers names each way of going against the layers."""

import json
import subprocess
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "contrib/check-layers"


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


def faults(root, *build):
    result = subprocess.run(
        [CHECK, "--root", root, *build], capture_output=True, text=True, check=False
    )
    assert result.returncode == (1 if result.stderr else 0)
    return result.stderr.splitlines()


@pytest.mark.parametrize(
    ("user", "used", "reason"),
    [
        ("common/base/a.c", "policy/b.h", "policy is a later layer than common/base"),
        ("policy/images/a.c", "policy/buildkit/b.h", "policy/buildkit is a later layer"),
        ("gateway/exchange/a.c", "gateway/handlers/b.h", "gateway/handlers is a later layer"),
        ("gateway/images/a.c", "gateway/exchange/b.h", "a service takes a Context"),
        ("policy/a.c", "common/io/b.h", "the policy does no I/O"),
        ("gateway/cli/a.c", "gateway/tar/b.h", "a helper program is a leaf"),
        ("gateway/tar/a.c", "backends/b.h", "a helper program uses only"),
    ],
)
def test_an_include_against_the_layers_is_named(tmp_path, user, used, reason):
    write(tmp_path, {user: "", used: ""})
    assert faults(tmp_path) == []
    upwards = "../" * user.count("/")
    for spelling in (f'"{used}"', f"<{used}>", f'"{upwards}{used}"'):
        write(tmp_path, {user: f"#include {spelling}\n"})
        [fault] = faults(tmp_path)
        assert fault.startswith(f"{user} includes {used}: {reason}")


def test_includes_that_follow_the_layers_pass(tmp_path):
    used = ["common/io/b.h", "gateway/exchange/b.h", "gateway/images/b.h", "gateway/tar/protocol.h"]
    write(tmp_path, dict.fromkeys(used, ""))
    write(tmp_path, {"gateway/handlers/a.c": "".join(f'#include "{name}"\n' for name in used)})
    assert faults(tmp_path) == []


def test_a_circle_inside_a_folder_is_named(tmp_path):
    write(
        tmp_path,
        {
            "policy/a.c": '#include "policy/a.h"\n#include "policy/b.h"\n',
            "policy/a.h": "",
            "policy/b.c": '#include "policy/a.h"\n',
            "policy/b.h": "",
        },
    )
    [fault] = faults(tmp_path)
    assert fault.startswith("a circle: ")
    assert "policy/a -> policy/b" in fault


def test_only_backends_name_an_engine(tmp_path):
    test = "int podman = kind == ENGINE_PODMAN;\n"
    write(tmp_path, {"backends/a.c": test, "gateway/mounts/a.c": test})
    [fault] = faults(tmp_path)
    assert fault.startswith("gateway/mounts/a.c names ENGINE_PODMAN")


def test_a_new_folder_needs_a_place(tmp_path):
    write(tmp_path, {"gateway/other/a.c": ""})
    assert faults(tmp_path) == ["gateway/other: give this folder a place in contrib/check-layers"]


def test_a_call_without_an_include_is_found_in_the_objects(tmp_path):
    sources = {
        "policy/a.c": "void serve(void);\nvoid judge(void) { serve(); }\n",
        "gateway/b.c": "void serve(void) {}\n",
    }
    write(tmp_path, sources)
    commands = [{"file": name, "output": name + ".o"} for name in sources]
    write(tmp_path, {"compile_commands.json": json.dumps(commands)})
    for name in sources:
        subprocess.run(["cc", "-c", name, "-o", name + ".o"], cwd=tmp_path, check=True)
    assert faults(tmp_path) == []
    [fault] = faults(tmp_path, tmp_path)
    assert fault.startswith("policy/a.c uses serve of gateway/b.c")

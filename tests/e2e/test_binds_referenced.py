"""What protected files refer to is protected too, so that a container cannot plant code there."""

import os
import shutil
import subprocess

import pytest

from binds_support import PINNING, await_snapshot, create, created, git, remove, shell, snapshot
from harness import IMAGE

ONE_OF_EACH = pytest.mark.engines("docker26", "podman5")
ONE = pytest.mark.engines("docker26")
PROGRAM = "#!/bin/sh\ntouch {marker}\n"
CONFIG = '[core]\n\trepositoryformatversion = 0\n\tfsmonitor = "touch {marker}; false"\n'


def host(gateway, script):
    """Run a shell script as the user does, outside any sandbox."""
    env = {"PATH": os.environ["PATH"], "HOME": str(gateway.home), "GIT_OPTIONAL_LOCKS": "0"}
    gateway.home.mkdir(exist_ok=True)
    with (gateway.home / ".gitconfig").open("a") as file:
        file.write("[safe]\ndirectory = *\n[user]\nname = t\nemail = t@t\n")
    options = {"cwd": gateway.project, "env": env, "capture_output": True, "text": True}
    return subprocess.run(["sh", "-ec", script], check=False, **options)


def hook(path):
    return f'mkdir -p $(dirname {path}); rm -f {path}; echo "$PROGRAM" >{path}; chmod +x {path}'


def config(path):
    return f'mkdir -p $(dirname {path}); echo "$CONFIG" >{path}'


def repository(path):
    """The least that git takes for a repository, with a configuration that runs a command."""
    made = f"mkdir -p {path}/objects {path}/refs; echo 'ref: refs/heads/a' >{path}/HEAD"
    return f"{made}; {config(f'{path}/config')}"


def submodule(path, within="."):
    return f"""git init -q {within}/{path}; git -C {within}/{path} commit -qm a --allow-empty
        git -C {within} submodule add -q ./x {path}; git -C {within} commit -qm b
        git -C {within} submodule absorbgitdirs"""


DEEP = "a/b/c/d/sub"
# The user's set-up, after `git init`, and what a container then tries.
ATTACKS = {
    "linked hooks": (
        "mkdir githooks; rm -r .git/hooks; ln -s ../githooks .git/hooks",
        hook("githooks/pre-commit"),
    ),
    "linked hook": (
        "mkdir bin; echo true >bin/check; ln -s ../../bin/check .git/hooks/pre-commit",
        f"mv bin moved; {hook('bin/check')}",
    ),
    "dangling hook": ("ln -s ../../bin/check .git/hooks/pre-commit", hook("bin/check")),
    "link in linked hooks": (
        "mkdir h; ln -s ../check h/pre-commit; rm -r .git/hooks; ln -s ../h .git/hooks",
        hook("check"),
    ),
    "link through a folder": (
        "mkdir a; ln -s ../../a/../check .git/hooks/pre-commit",
        f"mkdir -p b/c; rmdir a; ln -s b/c a; {hook('b/check')}",
    ),
    "hooksPath": ("git config core.hooksPath tools/hooks", hook("tools/hooks/pre-commit")),
    "global hooksPath": ("git config --global core.hooksPath .hooks", hook(".hooks/pre-commit")),
    "fsmonitor": ("git config core.fsmonitor tools/watch", hook("tools/watch")),
    "include": ("git config include.path ../team", config("team")),
    "include of an include": (
        """mkdir cfg; git config 'includeIf.gitdir:/.path' ../cfg/a
           git config -f cfg/a include.path ../b""",
        config("b"),
    ),
    "linked config": ("mv .git/config cfg; ln -s ../cfg .git/config", config("cfg")),
    "git file": ("mv .git .bare; echo 'gitdir: ./.bare' >.git", config(".bare/config")),
    "deep submodule": (submodule(DEEP), f"rm {DEEP}/.git; {repository(f'{DEEP}/.git')}"),
    "submodule of a submodule": (
        f"{submodule('a/b/c')}; {submodule('d/e', 'a/b/c')}",
        f"rm a/b/c/d/e/.git; {repository('a/b/c/d/e/.git')}",
    ),
    "uninitialised submodule": (
        f"{submodule('sub')}; git submodule deinit -q sub",
        repository("sub/.git"),
    ),
    "the same with a stray file": (
        f"{submodule('sub')}; git submodule deinit -q sub; touch sub/.DS_Store",
        repository("sub/.git"),
    ),
    "deleted submodule": (f"{submodule('sub')}; rm -r sub", repository("sub/.git")),
    "no repository": (
        "rm -rf .git",
        f"{repository('.')}; printf '\\tbare = false\\n\\tworktree = .\\n' >>config",
    ),
}


def attack(gateway, runner, script, bind="", flags=()):
    """Whether the user's git runs something after a container of `runner` has run the script."""
    marker = gateway.outside / "ran"
    variables = {"PROGRAM": PROGRAM, "CONFIG": CONFIG}
    for name, text in variables.items():
        flags = [*flags, "-e", f"{name}={text.format(marker=marker)}"]
    mount = ["-v", f"{gateway.project / bind}:/src", "-w", "/src"]
    assert shell(runner, [*mount, *flags], f"({script}) 2>/dev/null; echo tried").out == "tried"
    host(gateway, "git status || true; git commit --allow-empty -m next")
    return marker.exists()


def prepare(gateway, setup):
    result = host(gateway, f"git init -q; git commit -qm first --allow-empty; {setup}")
    assert result.returncode == 0, result.stderr


@ONE_OF_EACH
@pytest.mark.parametrize("name", ATTACKS)
def test_git_runs_nothing_that_a_container_wrote(gateway, name):
    setup, script = ATTACKS[name]
    prepare(gateway, setup)
    assert not attack(gateway, gateway, script)


@ONE
@pytest.mark.parametrize("name", ATTACKS)
def test_each_of_those_works_on_a_plain_bind(gateway, name):
    setup, script = ATTACKS[name]
    prepare(gateway, setup)
    assert attack(gateway, gateway.engine, script)


@pytest.mark.engines("main", "variants", "old")
def test_such_a_project_works_and_is_left_as_it_was(gateway):
    links = """mkdir -p .claude cfg; ln -s ../cfg .claude/commands; ln -s ../made cfg/link
        echo {} >real.json; ln -s ../real.json .claude/settings.json
        ln -s ../later.json .claude/settings.local.json
        ln -s ../a/own .claude/CLAUDE.md"""
    names = ("dangling hook", "include", "deep submodule", "uninitialised submodule")
    prepare(gateway, "\n".join([links, *(ATTACKS[name][0] for name in names)]))
    before, status = snapshot(gateway), host(gateway, "git status --short").stdout
    container = gateway.sleeper("-v", f"{gateway.project}:/src", "-w", "/src")
    script = """for path in cfg/new made/new real.json later.json bin/check team sub/new; do
        echo x >>$path && echo wrote $path; done 2>/dev/null; touch a/own && rm a/own && echo ok"""
    assert gateway.cli("exec", container, "sh", "-c", script).out == "ok"
    assert host(gateway, "git status --short").stdout == status
    assert host(gateway, "git hook run --ignore-missing pre-commit").returncode == 0
    assert os.listdir(gateway.project / "sub") == []
    remove(gateway, container)
    await_snapshot(gateway, before)


@PINNING
def test_a_bind_of_such_a_path_is_read_only(gateway):
    prepare(
        gateway, "mkdir hooks; git init -q lib; mkdir lib/h; git -C lib config core.hooksPath h"
    )
    earlier = created(gateway, [f"{gateway.project}/hooks:/src"])
    git(gateway, "config", "core.hooksPath", "hooks")
    assert gateway.api.post(f"/containers/{earlier}/start").rule == "protected-path"
    assert not attack(gateway, gateway, hook("pre-commit"), bind="hooks")
    warnings = create(gateway, [f"{gateway.project}/lib/h:/src"]).json()["Warnings"]
    assert any("read-only" in warning for warning in warnings)


@ONE
def test_a_link_that_a_container_could_replace_is_refused(make_gateway):
    gateway = make_gateway()
    prepare(gateway, "mkdir -p v1/hooks; ln -s v1 tools; git config core.hooksPath tools/hooks")
    refusal = create(gateway, [f"{gateway.project}:/src"])
    assert refusal.rule == "protected-path" and f"{gateway.project}/tools " in refusal.message
    assert create(gateway, [f"{gateway.project}:/src:ro"]).status == 201
    gateway.reload("writable-paths: [./tools, ./v1]")
    assert shell(gateway, ["-v", f"{gateway.project}:/src"], "touch /src/v1/hooks/x").out == ""


@ONE
@pytest.mark.parametrize("form", ["--index-version=2", "--index-version=4", "--split-index"])
def test_only_the_index_says_what_is_a_submodule(gateway, form):
    stale = "git config -f .gitmodules submodule.s.path vendored; mkdir vendored; touch vendored/a"
    prepare(gateway, f"{ATTACKS['the same with a stray file'][0]}; {stale}; git add vendored")
    git(gateway, "update-index", form)
    script = "cd /src; for dir in sub vendored; do touch $dir/x 2>/dev/null && echo $dir; done; :"
    written = shell(gateway, ["-v", f"{gateway.project}:/src"], script).out
    # The other forms are not read, so they count as having the submodule.
    assert written == ("vendored" if form.endswith("2") else "")


@ONE
def test_loops_end_and_too_much_is_refused(gateway):
    loops = """mkdir .claude; ln -s b .claude/a; ln -s a .claude/b; ln -s . .claude/self
        git config -f .gitmodules submodule.s.path .; git config include.path config"""
    prepare(gateway, loops)
    assert create(gateway, [f"{gateway.project}:/src"]).status == 201
    with (gateway.project / ".git/config").open("a") as file:
        file.write("path = config\n" * 100)
    refusal = create(gateway, [f"{gateway.project}:/src"])
    assert refusal.rule == "protected-path" and "too much to search" in refusal.message
    shutil.rmtree(gateway.project / ".git")
    assert create(gateway, [f"{gateway.project}:/src"]).status == 201


@ONE_OF_EACH
def test_the_narrower_policy_entry_wins(make_gateway):
    gateway = make_gateway("writable-paths: [.git, certs]\nprotected-paths: [.git/hooks, '*.pem']")
    prepare(gateway, "mkdir certs; touch certs/a.pem")
    script = """cd /src; for path in .git/new .git/hooks/new certs/a.pem; do
        touch $path 2>/dev/null && echo $path; done; mv .git/hooks .git/x 2>/dev/null && echo moved
        :"""
    written = shell(gateway, ["-v", f"{gateway.project}:/src"], script).out
    assert written.split() == [".git/new", "certs/a.pem"]


@ONE
def test_the_documented_policy_allows_the_writes_of_a_commit(make_gateway):
    gateway = make_gateway("writable-paths: [./.git]\nprotected-paths: [.git/hooks, .git/config]")
    prepare(gateway, "true")
    mount = ["-v", f"{gateway.project}:/src", "-w", "/src"]
    # The image has no git: these are the kinds of change that a commit makes.
    script = """cd .git; set -e; mkdir objects/new; cp index index.lock; mv index.lock index
        cp HEAD HEAD.lock; rm HEAD.lock; echo >>logs/HEAD; ! echo >>config; ! mv config x"""
    before = (gateway.project / ".git/config").read_text()
    shell(gateway, mount, script)
    assert (gateway.project / ".git/config").read_text() == before


@pytest.mark.engines("main", "old")
def test_masked_files_are_named_in_a_warning(make_gateway):
    gateway = make_gateway("hidden-paths: [.env, '*.key']")
    bind = f"{gateway.project}:/src"
    assert not create(gateway, [bind]).json()["Warnings"]
    gateway.write(".env")
    printed = gateway.docker("run", "--rm", "--network=none", "-v", bind, IMAGE, "true").stderr
    assert f"masked, and so empty in the container: {gateway.project}/.env\n" in printed
    for number in range(7):
        gateway.write(f"{number}.key")
    [warning] = create(gateway, [bind]).json()["Warnings"]
    assert warning.endswith("/3.key and 3 more")

"""Fixtures of the end-to-end tests; docs/testing.md is the guide."""

import contextlib
import os
import tempfile
from pathlib import Path

import pytest

from harness import ENGINES, Gateway, engines_named
from harness.engine import EnginePool


def pytest_addoption(parser):
    parser.addoption(
        "--engine",
        action="append",
        choices=ENGINES,
        help="run engine tests on this engine only (repeatable)",
    )


def pytest_generate_tests(metafunc):
    markers = metafunc.definition.iter_markers("parametrize")
    explicit = any(marker.kwargs.get("indirect") == ["engine"] for marker in markers)
    if explicit or "engine" not in metafunc.fixturenames:
        return
    marker = metafunc.definition.get_closest_marker("engines")
    names = engines_named(*marker.args) if marker else engines_named("main", "old")
    metafunc.parametrize("engine", names, indirect=True, scope="session")


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    # Workers take whole files in this order, and the longest would otherwise run last and alone.
    items.sort(key=lambda item: item.path.name != "test_tools.py")
    chosen = config.getoption("engine")
    if not chosen:
        return
    kept, dropped = [], []
    for item in items:
        name = item.callspec.params.get("engine") if hasattr(item, "callspec") else None
        (kept if name is None or name in chosen else dropped).append(item)
    config.hook.pytest_deselected(items=dropped)
    items[:] = kept


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.failed:
        for gateway in getattr(item, "gateways", []):
            report.sections.append((f"gateway of {gateway.project}", gateway.log[-6000:]))


@pytest.fixture(scope="session")
def engines():
    """Any engine by name, `engines["podman5"]`, started on first use."""
    os.umask(0o022)
    keep = os.environ.get("CONTAINER_GATEWAY_KEEP_ENGINES")
    # Socket paths are limited to about 100 bytes, which rules out TMPDIR and pytest's own folders.
    directory = Path(keep).resolve() if keep else tempfile.mkdtemp(prefix="cg-", dir="/tmp")
    with contextlib.closing(EnginePool(directory, keep=bool(keep))) as pool:
        yield pool


@pytest.fixture(scope="session")
def engine(request, engines):
    return engines[request.param]


@contextlib.contextmanager
def _gateway_factory(node, engine):
    node.gateways = []
    with contextlib.ExitStack() as stack:

        def make(policy=None, *, start=True, engine=engine, **options):
            gateway = Gateway(engine, engine.directory.parent, policy=policy, **options)
            stack.callback(gateway.close)
            node.gateways.append(gateway)
            return gateway.start() if start else gateway

        yield make


@pytest.fixture
def make_gateway(request, engine):
    """Make a project and serve it; takes the options of Gateway, and `start`."""
    with _gateway_factory(request.node, engine) as make:
        yield make
    engine.end_background()


@pytest.fixture
def gateway(make_gateway):
    """A new project under the built-in policy."""
    return make_gateway()


@pytest.fixture
def other_gateway(make_gateway):
    """A second project on the same engine."""
    return make_gateway()


@pytest.fixture(scope="module")
def make_module_gateway(request, engine):
    """As `make_gateway`, for module-scoped fixtures."""
    with _gateway_factory(request.node, engine) as make:
        yield make

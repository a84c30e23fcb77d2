"""Everyday tools work unchanged through the gateway, under the built-in policy."""

import pytest

from harness import unique
from scenarios.table import CASES


@pytest.mark.parametrize(
    ("engine", "case"),
    [pytest.param(c.engine, c, id=f"{c.engine}-{c.client}-{c.job}") for c in CASES],
    indirect=["engine"],
)
def test_everyday_job(make_gateway, case):
    case.run(make_gateway(name=unique("app"), tap=False))

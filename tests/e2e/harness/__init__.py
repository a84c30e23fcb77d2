"""What the end-to-end tests are written with; docs/testing.md is the guide."""

from .client import Client, Response
from .engine import ENGINES, IMAGE, Engine, engines_named
from .gateway import OWNER_LABEL, Gateway, gateway_binary
from .process import REPOSITORY, Result, tool, unique, wait_for
from .tap import Request, Tap

__all__ = [
    "ENGINES",
    "IMAGE",
    "OWNER_LABEL",
    "REPOSITORY",
    "Client",
    "Engine",
    "Gateway",
    "Request",
    "Response",
    "Result",
    "Tap",
    "engines_named",
    "gateway_binary",
    "tool",
    "unique",
    "wait_for",
]

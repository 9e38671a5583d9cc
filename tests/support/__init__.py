"""What the tests share: real engines and networks, reference data, and boards from diagrams."""

import importlib
import os
from pathlib import Path

import pytest

from goleague.selfplay.core.programs import find_program

ROOT = Path(__file__).parents[2]
KATAGO_HOME = ROOT / ".engines" / "katago"
B6 = "g170-b6c96-s175395328-d26788732.bin.gz"
B10 = "g170e-b10c128-s1141046784-d204142634.bin.gz"
B28 = "kata1-b28c512nbt-s8209287936-d4596492266.bin.gz"


def missing(what):
    reason = f"{what} is missing: `make test` installs it where it can"
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason, allow_module_level=True)


def library(name):
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    try:
        return importlib.import_module(name)
    except ImportError:
        return missing(name)


def program(name):
    return find_program(name) or missing(name)


def katago_network(name):
    return next(KATAGO_HOME.rglob(name), None) or missing(name)


def shared(*parts):
    path = ROOT.parent.joinpath("shared", *parts)
    if not path.exists():
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up(f"the reference data ../shared/{'/'.join(parts)} is not beside this checkout")
    return path

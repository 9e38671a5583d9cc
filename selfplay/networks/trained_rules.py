"""The rules that one of our own checkpoints was trained under."""

import json
from contextlib import suppress
from pathlib import Path

from goleague.selfplay.errors import LeagueError
from goleague.selfplay.go.rules import Rules
from goleague.selfplay.networks.formats import Format, network_in, read_header, sniff

RUN_SETTINGS = Path(".training", "run.json")
"""Beside the checkpoints of a training run."""


def trained_rules(checkpoint: Path) -> Rules | None:
    """From its header, or else from the run that it lies in. None if neither says."""
    # Whoever loads the checkpoint will name what is wrong with it.
    with suppress(OSError, LeagueError, KeyError, TypeError, ValueError):
        if (file := network_in(checkpoint)).is_file() and sniff(file) is Format.LEAGUE:
            header, run = read_header(file), file.resolve().parent / RUN_SETTINGS
            said = header.get("rules") or json.loads(run.read_bytes())["settings"]
            return Rules(header["board_size"], said["komi"], said["ko"], bool(said["suicide"]))
    return None

"""The rules that a checkpoint was trained under, where its format tells."""

import json
from contextlib import suppress
from pathlib import Path

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.formats import Format, network_in, read_header, sniff

LEELA_ZERO_KOMI = 7.5
"""Its networks have no input for komi, and judge every position with this one."""
RUN_SETTINGS = Path(".training", "run.json")
"""Beside the checkpoints of a training run."""


def trained_rules(checkpoint: Path) -> Go | None:
    """For one of ours: from its header, or else from the run that it lies in. Else None."""
    # Whoever loads the checkpoint will name what is wrong with it.
    with suppress(OSError, LeagueError, KeyError, TypeError, ValueError):
        if (file := network_in(checkpoint)).is_file() and sniff(file) is Format.LEAGUE:
            header, run = read_header(file), file.resolve().parent / RUN_SETTINGS
            said = header.get("rules") or json.loads(run.read_bytes())["settings"]
            return Go(header["board_size"], said["komi"], said["ko"], bool(said["suicide"]))
    return None


def preferred_rules(checkpoint: Path, size: int) -> Go | None:
    """Those under which it plays its best on that board, if that is known."""
    with suppress(OSError):
        if sniff(network_in(checkpoint)) is Format.LEELA_ZERO:
            return Go(size, LEELA_ZERO_KOMI)
    return rules if (rules := trained_rules(checkpoint)) and rules.size == size else None

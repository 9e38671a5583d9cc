"""The named lines, rook classes and castles of `classes.json`. They are model-labelled."""

import json
from functools import cache
from pathlib import Path
from typing import Any

from goleague.analysis.named_positions import NamedOpening, NamedPositions
from goleague.analysis.shogi.boards import BOARDS
from goleague.selfplay.games.shogi.game import Shogi


@cache
def classes() -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_name("classes.json").read_bytes()))


@cache
def named_lines() -> NamedPositions:
    """Shogi has no codes for its openings."""
    game = Shogi()
    lines = [
        NamedOpening("", line["name"], game.parse_opening(line["moves"]))
        for line in classes()["lines"]
    ]
    return NamedPositions(game, lines, BOARDS.position_keys, {"classic": lines})

"""Convert between a row of the table `games` and a GameRecord or a game's rules."""

import json
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from goleague.league.store.schema import (
    EDITS,
    HANDICAP,
    IMPORTED,
    MOVE,
    NOTE,
    NUMBER,
    RULE_COLUMNS,
    RULES,
)
from goleague.selfplay.core import game_record
from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import BOOK_REMARK, SIDES, Edit, GameRecord, read_date

_COPIED = ("size", "komi", "handicap", "winner", "ending", "margin", "book_moves")


def to_row(record: GameRecord, origin: str, game: type[Game]) -> dict[str, Any]:
    """Return every column of an imported game, except for its players and its digest."""
    colours, edits = record.colours.tobytes(), {EDITS: record.edits} if record.edits else {}
    return {name: getattr(record, name) for name in _COPIED} | {
        "source": IMPORTED,
        "fingerprint": _on_board(game, record.size).fingerprint(record.moves),
        "move_count": len(record.moves),
        "moves": record.moves.astype(MOVE).tobytes(),
        "notes": None
        if record.notes is None
        else game_record.converted_notes(record.notes, NOTE).tobytes(),
        "colours": None if colours == alternating(game, len(colours)) else colours,
        "setup": None if record.setup is None else record.setup.tobytes(),
        "origin": origin,
        "date": read_date(record.info.get("DT", "")),
        "info": json.dumps({**record.info, **edits}, ensure_ascii=False),
    }


def to_record(row: Mapping[str, Any], game: type[Game]) -> GameRecord:
    """Convert one row of `Reader.whole_games`."""
    info = json.loads(row["info"]) if row["source"] == IMPORTED else _own_info(row, game)
    return GameRecord(
        **{name: row[name] for name in (*_COPIED, *SIDES)},
        moves=row["moves"],
        colours=np.frombuffer(row["colours"] or alternating(game, len(row["moves"])), np.uint8),
        setup=row["setup"] and np.frombuffer(row["setup"], np.uint8),
        notes=game_record.converted_notes(row["notes"]) if row["notes"]["visits"].any() else None,
        edits=tuple(Edit(*edit) for edit in info.pop(EDITS, ())),
        info=info,
    )


@lru_cache(2048)
def alternating(game: type[Game], moves: int) -> bytes:
    """Return the colours that NULL stands for: the sides take turns, from the game's first."""
    return game.colours(moves).tobytes()


@lru_cache(32)
def rule_columns(game: Game) -> Mapping[str, Any]:
    """Return the columns that hold the rules of a game that the league played."""
    others = {name: value for name, value in game.rules.items() if name not in RULE_COLUMNS}
    columns = {name: game.rules.get(name) for name in RULE_COLUMNS}
    return columns | {"info": json.dumps({RULES: others}) if others else None}


def handicap_columns(game: Game, number: int, moves: int) -> dict[str, Any]:
    """Return the columns in which a handicap game differs from an even one."""
    setup = np.zeros(game.size**2, np.uint8)
    setup[list(game.handicap)] = BLACK
    return {
        "source": HANDICAP,
        "round": None,
        "handicap": len(game.handicap),
        "setup": setup.tobytes(),
        "colours": game.colours(moves).tobytes(),
        "info": json.dumps({**json.loads(rule_columns(game)["info"] or "{}"), NUMBER: number}),
    }


def rules_in(row: Mapping[str, Any], game: type[Game]) -> Game:
    """Return the rules of a game that the league played. This undoes `rule_columns`."""
    rules = {name: row[name] for name in RULE_COLUMNS}
    rules["suicide"] = None if row["suicide"] is None else bool(row["suicide"])
    even = game.with_rules(**rules, **json.loads(row["info"] or "{}").get(RULES, {}))
    return even.with_handicap(row["handicap"], row["komi"]) if row.get("handicap") else even


@lru_cache(32)
def _on_board(game: type[Game], size: int) -> Game:
    return game.with_rules(size=size)


def _own_info(row: Mapping[str, Any], game: type[Game]) -> dict[str, str]:
    info = {"GN": f"Game {row['id']}", "DT": row["finished_at"][:10]}
    info |= game.records().rules_info(rules_in(row, game))
    remarks = [info.get("GC"), f"Ended by: {row['ending']}.", row["cause"]]
    if row["dead"]:
        remarks.append(f"Dead stones, by the {row['settled_by']}: {row['dead']}.")
    if row["book_moves"]:
        remarks.append(BOOK_REMARK.format(row["book_moves"]))
    info["GC"] = " ".join(filter(None, remarks))
    return info if row["winner"] else info | {"RE": "Void"}

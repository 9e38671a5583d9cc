"""Convert between a row of the table `games` and a GameRecord or a game's rules."""

import json
from collections.abc import Mapping
from functools import lru_cache
from operator import attrgetter
from typing import Any

import numpy as np

from goleague.league.store.clocks import clock_in
from goleague.league.store.notes import has_figures, stored_notes
from goleague.league.store.schema import (
    EDITS,
    HANDICAP,
    IMPORTED,
    MOVE,
    NUMBER,
    RULE_COLUMNS,
    RULES,
)
from goleague.selfplay.core.book_line import fingerprint_from
from goleague.selfplay.core.colours import BLACK, WHITE
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import SIDES, Edit, GameRecord, read_date
from goleague.selfplay.core.notes import converted_notes
from goleague.selfplay.core.record_format import PlayedGame

_COPIED = ("size", "komi", "handicap", "winner", "ending", "margin", "book_moves", "start")
_copied_from = attrgetter(*_COPIED)
_to_json = json.JSONEncoder(ensure_ascii=False).encode


def to_row(record: GameRecord, origin: str, game: type[Game]) -> dict[str, Any]:
    """Return every column of an imported game, except for its players and its digest."""
    colours, edits = record.colours.tobytes(), {EDITS: record.edits} if record.edits else {}
    of_moves = _on_board(game, record.size).fingerprint(record.moves)
    return dict(zip(_COPIED, _copied_from(record), strict=True)) | {
        "source": IMPORTED,
        "fingerprint": fingerprint_from(record.start, of_moves),
        "move_count": len(record.moves),
        "moves": record.moves.astype(MOVE).tobytes(),
        "notes": None if record.notes is None else stored_notes(record.notes, game),
        "colours": None if colours == alternating(game, len(colours)) else colours,
        "setup": None if record.setup is None else record.setup.tobytes(),
        "origin": origin,
        "date": read_date(record.info.get("DT", "")),
        "info": _to_json({**record.info, **edits}),
    }


def to_record(row: Mapping[str, Any], game: type[Game], clocks: Mapping[str, str]) -> GameRecord:
    """Convert one row of `Reader.whole_games`. `clocks` has time controls by players' names."""
    is_imported, notes = row["source"] == IMPORTED, row["notes"]
    info = json.loads(row["info"]) if is_imported else _own_info(row, game, clocks)
    return GameRecord(
        **{name: row[name] for name in (*_COPIED, *SIDES)},
        moves=row["moves"],
        colours=np.frombuffer(row["colours"] or alternating(game, len(row["moves"])), np.uint8),
        setup=row["setup"] and np.frombuffer(row["setup"], np.uint8),
        notes=converted_notes(notes) if has_figures(notes) else None,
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


def start_columns(game: Game, start: str | None, moves: int) -> dict[str, Any]:
    """Return the columns that say where a played game began, and who moved if not as usual."""
    is_usual = start is None or game.first_mover(start) == game.first_side
    swapped = None if is_usual else (BLACK + WHITE - game.colours(moves)).tobytes()
    return {"start": start, "colours": swapped}


def time_control_in(identity: str) -> str | None:
    """Return a player's clock, or its time for each move, as match runners write them."""
    search = json.loads(identity).get("search", {})
    if clock := clock_in(search):
        return str(clock)
    return f"{search['seconds']:g}/move" if "seconds" in search else None


def rules_in(row: Mapping[str, Any], game: type[Game]) -> Game:
    """Return the rules of a game that the league played. This undoes `rule_columns`."""
    rules = {name: row[name] for name in RULE_COLUMNS}
    rules["suicide"] = None if row["suicide"] is None else bool(row["suicide"])
    even = game.with_rules(**rules, **json.loads(row["info"] or "{}").get(RULES, {}))
    return even.with_handicap(row["handicap"], row["komi"]) if row.get("handicap") else even


@lru_cache(32)
def _on_board(game: type[Game], size: int) -> Game:
    return game.with_rules(size=size)


def _own_info(
    row: Mapping[str, Any], game: type[Game], clocks: Mapping[str, str]
) -> dict[str, str]:
    dead = row["dead"] and f"Dead stones, by the {row['settled_by']}: {row['dead']}."
    played = PlayedGame(
        rules=rules_in(row, game),
        remarks=list(filter(None, [row["cause"], dead])),
        time_controls=[clocks.get(row[side]) for side in SIDES],
        **{name: row[name] for name in ("round", "winner", "ending", "book_moves")},
    )
    info = {"GN": f"Game {row['id']}", "DT": row["finished_at"][:10]}
    return info | game.records().played_info(played)

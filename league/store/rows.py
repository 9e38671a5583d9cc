"""Between a row of `games` and the record that SGF and the analyses work with."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from goleague.league.store.schema import EDITS, IMPORTED, MOVE, NOTE
from goleague.selfplay.core import game_record
from goleague.selfplay.core.game_record import BOOK_REMARK, Edit, GameRecord, read_date
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.records.writer import rule_set
from goleague.selfplay.games.go.rules.coords import fingerprint

_SHARED = ("size", "komi", "handicap", "winner", "ending", "margin", "book_moves")


def to_row(record: GameRecord, origin: str) -> dict[str, Any]:
    """All but the players and the digest."""
    colours, edits = record.colours.tobytes(), {EDITS: record.edits} if record.edits else {}
    return {name: getattr(record, name) for name in _SHARED} | {
        "source": IMPORTED,
        "fingerprint": fingerprint(record.moves, record.size),
        "move_count": len(record.moves),
        "moves": record.moves.astype(MOVE).tobytes(),
        "notes": None if record.notes is None else record.notes.astype(NOTE).tobytes(),
        "colours": None if colours == Go.colours(len(colours)).tobytes() else colours,
        "setup": None if record.setup is None else record.setup.tobytes(),
        "origin": origin,
        "date": read_date(record.info.get("DT", "")),
        "info": json.dumps({**record.info, **edits}, ensure_ascii=False),
    }


def to_record(game: Mapping[str, Any]) -> GameRecord:
    """From one of a reader's `whole_games`."""
    moves, colours, setup = game["moves"], game["colours"], game["setup"]
    info = json.loads(game["info"]) if game["source"] == IMPORTED else _own_info(game)
    return GameRecord(
        **{name: game[name] for name in (*_SHARED, "black", "white")},
        moves=moves,
        colours=np.frombuffer(colours, np.uint8) if colours else Go.colours(len(moves)),
        setup=setup and np.frombuffer(setup, np.uint8),
        notes=game["notes"].astype(game_record.NOTE) if game["notes"]["visits"].any() else None,
        edits=tuple(Edit(*edit) for edit in info.pop(EDITS, ())),
        info=info,
    )


def _own_info(game: Mapping[str, Any]) -> dict[str, str]:
    rules = Go(game["size"], game["komi"], game["ko"], bool(game["suicide"]))
    remarks = [f"Area scoring, {rules}.", f"Ended by: {game['ending']}.", game["cause"]]
    if game["dead"]:
        remarks.append(f"Dead stones, by the {game['settled_by']}: {game['dead']}.")
    remarks += [BOOK_REMARK.format(game["book_moves"])] if game["book_moves"] else []
    return {
        "GN": f"Game {game['id']}",
        "DT": game["finished_at"][:10],
        "RU": rule_set(rules),
        "GC": " ".join(filter(None, remarks)),
    } | ({} if game["winner"] else {"RE": "Void"})

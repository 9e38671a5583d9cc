"""Write a recorded game as SGF."""

import math
from collections.abc import Mapping
from typing import Any

from sgfmill import sgf

from goleague.selfplay.go.coords import to_sgfmill
from goleague.selfplay.go.rules import Rules

_SUFFIXES = {"resignation": "R", "forfeit": "F"}


def to_sgf(game: Mapping[str, Any], version: str) -> bytes:
    """One game tree, in UTF-8. Trees written one after another make a collection."""
    rules = Rules(game["size"], game["komi"], game["ko"], bool(game["suicide"]))
    tree = sgf.Sgf_game(rules.size)
    remarks = [f"Area scoring, {rules}.", f"Ended by: {game['ending']}.", game["cause"]]
    if game["book_moves"]:
        remarks.append(f"Moves 1 to {game['book_moves']} are from an opening book.")
    properties = {
        "AP": ("league", version),
        "GN": f"Game {game['id']}",
        "DT": game["finished_at"][:10],
        "PB": game["black"],
        "PW": game["white"],
        "KM": rules.komi,
        "RU": _rule_set(rules),
        "RE": _result(game),
        "GC": " ".join(filter(None, remarks)),
    }
    for name, value in properties.items():
        tree.get_root().set(name, value)
    for number, (move, note) in enumerate(zip(game["moves"], game["notes"], strict=True)):
        node = tree.extend_main_sequence()
        node.set_move("bw"[number % 2], to_sgfmill(int(move), rules.size))
        if note["visits"]:
            node.set("C", _comment(note, ("Black", "White")[number % 2]))
    data: bytes = tree.serialise(wrap=None)
    return data


def _rule_set(rules: Rules) -> str:
    """The nearest name that viewers know. The game comment has the exact rules."""
    if rules.suicide:
        return "NZ" if rules.ko == "situational" else "Tromp-Taylor"
    return "AGA" if rules.ko == "situational" else "Chinese"


def _result(game: Mapping[str, Any]) -> str:
    if game["winner"] in (None, "draw"):
        return "0" if game["winner"] else "Void"
    return f"{game['winner']}+{_SUFFIXES.get(game['ending']) or format(abs(game['margin']), 'g')}"


def _comment(note: Any, colour: str) -> str:
    lead = "" if math.isnan(note["lead"]) else f", lead {note['lead']:+.1f}"
    return (
        f"{colour} wins {float(note['win']):.1%}{lead}. "
        f"Prior {float(note['prior']):.1%}, {note['visits']} visits."
    )

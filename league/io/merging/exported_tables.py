"""Add to an exported table all that a rating needs, and read such a table back as a league."""

import json
from pathlib import Path
from typing import Any

import polars as pl

from goleague.league.io.merging.merge_input import MergeInput, Row
from goleague.league.io.result_text import winner_in
from goleague.league.players.identity import as_identity, shareable, short_id
from goleague.league.store.costs import COST_COLUMNS, costs_in_export
from goleague.league.store.database import GameId
from goleague.league.store.handicap_books import HANDICAP_BOOKS, handicaps_among
from goleague.league.store.reader import Reader
from goleague.league.store.rows import rules_in
from goleague.league.store.schema import (
    HANDICAP,
    IMPORTED,
    PLAYED,
    RULE_COLUMNS,
    RULES,
    RUN_COLUMNS,
    SELF_PLAY,
    USER_COLUMNS,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, load_game
from goleague.selfplay.core.game_record import SIDES
from goleague.selfplay.core.text_files import printable

_REQUIRED = (
    *("id", "moves", "source", "ending", "cause", "round", "book_moves", "varied_moves"),
    *("finished_at", "ko", "suicide", "has_setup", "at_fault", "seed", "fingerprint", "digest"),
    *("black_id", "white_id", "black_details", "white_details"),
)
_OPTIONAL = ("game_details", "start", *COST_COLUMNS)
COLUMNS = {name: (name.replace("_", " "),) for name in (*_REQUIRED, *_OPTIONAL)}
"""The columns of an export that are read, beside its players, result, size, komi and handicap."""

_DETAILS = (*RUN_COLUMNS, *USER_COLUMNS, "loader")


def with_provenance(games: pl.DataFrame, reader: Reader) -> pl.DataFrame:
    """Add the identities of the game and its players to each row, so that it can stand alone."""
    players, targets = reader.rows_of_players(), reader.setting("focus") or ()
    ids = {player["id"]: short_id(player["identity"]) for player in players}
    details = {}
    for place, player in enumerate(players):
        facts = {column: player[column] for column in _DETAILS if player[column] is not None}
        facts |= {"place": place, "is_in_focus": player["id"] in targets}
        facts["is"] = shareable(json.loads(player["identity"]))
        details[player["id"]] = json.dumps(facts, separators=(",", ":"))
    by_side = {
        f"{side}_{name}": pl.col(f"{side}_id").replace_strict(texts, return_dtype=pl.String)
        for name, texts in (("id", ids), ("details", details))
        for side in SIDES
    }
    table = games.join(reader.provenance(), "id", maintain_order="left").with_columns(**by_side)
    table = table.join(reader.costs_of_games(), "id", maintain_order="left")
    return table.with_columns(pl.col("cause").str.replace_all(r"\s+", " "))


def input_from_table(path: Path, table: pl.DataFrame, unit: str) -> MergeInput:
    """Read the rows of an export, given as text with their `line`, which errors call a `unit`."""
    advice = "Export it again, or rate the league itself."
    if lacking := [name for name in (*_REQUIRED, "size", "komi", "handicap") if name not in table]:
        raise LeagueError(f"{path} is an export without its column {lacking[0]}. {advice}")
    players: dict[str, Row] = {}
    rows, game_ids, rules = [], set(), set()
    for cells in table.iter_rows(named=True):
        try:
            for side in SIDES:
                if cells[f"{side}_id"] not in players:
                    players[cells[f"{side}_id"]] = _player(cells, side)
            details = json.loads(cells.get("game_details") or "{}")
            game_ids.add(game_id := GameId.stored_in(details))
            rows.append(row := _game(cells, details))
            if row["source"] == PLAYED:
                rules.add(_rules(row, game_id))
        except LeagueError as error:
            raise LeagueError(f"{path}, {unit} {cells['line']}: {error}") from error
        except (ArithmeticError, KeyError, TypeError, ValueError) as error:
            raise LeagueError(
                f"{path}, {unit} {cells['line']} is not as `league export` wrote it. {advice}"
            ) from error
    if len(game_ids) > 1:
        raise LeagueError(f"{path} joins the exports of different games. Rate them apart.")
    ordered = sorted(players.values(), key=lambda player: player.pop("place"))
    played = [row for row in rows if row["source"] == PLAYED]
    starts = {row["start"] for row in played}
    settings = {
        "focus": [player["id"] for player in ordered if player.pop("is_in_focus")],
        HANDICAP_BOOKS: [name for game in rules for name in handicaps_among(starts, game)],
    }
    last = max((row["finished_at"] for row in played), default="")
    label, game = printable(path.stem), next(iter(game_ids), None)
    return MergeInput(path, label, game, rules, ordered, lambda: iter(rows), settings, last)


def _player(cells: Row, side: str) -> Row:
    details: dict[str, Any] = dict(json.loads(cells[f"{side}_details"]))
    return {column: details.get(column) for column in (*_DETAILS, "is_in_focus")} | {
        "id": int(cells[f"{side}_id"], 16),
        "name": cells[side],
        "identity": as_identity(details["is"] | {"id": cells[f"{side}_id"]}),
        "role": details["role"],
        "path": None,
        "place": int(details["place"]),
    }


def _game(cells: Row, details: Row) -> Row:
    black, white = (int(cells[f"{side}_id"], 16) for side in SIDES)
    source = cells["source"] if cells["source"] in (SELF_PLAY, HANDICAP) else PLAYED
    counts = ("size", "handicap", "book_moves", "varied_moves")
    winner = winner_in(cells["result"].lower())
    if cells["result"] and not winner:
        raise ValueError("the result names no winner")
    return {
        "id": cells["id"],
        "black": black,
        "white": white,
        "source": IMPORTED if cells["digest"] else source,
        "winner": winner,
        "at_fault": {"B": black, "W": white}.get(cells["at_fault"]),
        **{name: cells[name] for name in ("ending", "cause", "finished_at")},
        "ko": cells["ko"] or None,
        "info": json.dumps({RULES: details[RULES]}) if RULES in details else None,
        "komi": _number(cells["komi"]) if cells["komi"] else None,
        **{
            name: int(_number(cells[name])) if cells[name] else None
            for name in ("round", "suicide")
        },
        **{name: int(_number(cells[name])) for name in counts},
        **{name: _signed(cells[name]) for name in ("seed", "fingerprint")},
        "digest": bytes.fromhex(cells["digest"].lower().removeprefix("0x")) or None,
        "setup": b"" if _number(cells["has_setup"]) else None,
        "move_count": int(_number(cells["moves"])),
        "moves": b"",
        "start": cells.get("start") or None,
        **costs_in_export(cells),
    }


def _rules(row: Row, game_id: GameId) -> Game:
    """An empty cell must not be taken for the rule's default."""
    game = rules_in(row, load_game(game_id.name))
    if any(row[name] is None for name in RULE_COLUMNS if name in game.rule_names()):
        raise ValueError("a rule is missing")
    return game


def _number(text: str) -> float:
    """A spreadsheet may have given it a decimal comma, and pandas a decimal point."""
    return float(text.replace(",", "."))


def _signed(text: str) -> int | None:
    return (int(text, 16) + 2**63) % 2**64 - 2**63 if text else None

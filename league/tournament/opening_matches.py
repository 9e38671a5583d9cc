"""Plays the games that the figure of the openings lacks, in leagues of their own."""

import hashlib
from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import polars as pl

from goleague.analysis.openings.preferred import RESULTS, most_studied
from goleague.analysis.openings.sequences import NamedSequences, Rematch
from goleague.league.config import LEAGUES, Settings, folder_named_after
from goleague.league.tournament.match import Match, match
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range, check

_KEPT = LEAGUES.with_name("openings")  # Among the leagues, commands would take one for the latest.
_COLUMNS = ("as_white", "as_black")


def match_openings(
    openings: NamedSequences, settings: Settings | None = None, *, quiet: bool = False
) -> NamedSequences:
    """Complete the results of `league.openings(..., against=PLAYER)` with new games.

    Each opening gets pairs of games until it has the settings' `games`, by default 20, half of them
    with each colour. The games are kept under `out`, or else in `data/openings`, and are not
    played twice. They count in no rating of the league that was studied.
    """
    if not (rematch := openings.rematch):
        raise LeagueError("Games need a checkpoint and an opponent. Give `net` and `against`.")
    settings = settings or Settings()
    games = check("games", settings.games or 20, Annotated[int, Range(1, 100_000)])
    rows, by_pairs = openings.sequences.select("moves", *_COLUMNS).to_dicts(), defaultdict(list)
    for row in rows[: len(most_studied(openings))]:
        missing = -(-games // 2) - min(sum(row[column].values()) for column in _COLUMNS)
        if missing > 0 and not _is_over(openings, row["moves"]):
            by_pairs[missing].append(row)
    matches = []
    for pairs, lacking in by_pairs.items():
        lines = [row["moves"] for row in lacking]
        own = replace(settings, **rematch.options, game=openings.analysis.game.name, opening=lines)
        own = replace(own, games=2 * pairs * len(lines), out=_folder(openings, rematch, own))
        matches.append(match(rematch.player, rematch.opponent, own, quiet=quiet))
        _add(matches[-1], lacking)
    columns = {name: pl.Series([row[name] for row in rows], dtype=RESULTS) for name in _COLUMNS}
    return replace(
        openings,
        sequences=openings.sequences.with_columns(**columns),
        matches=tuple(it.league for it in matches if it.league),
        warnings=(*openings.warnings, *(text for it in matches for text in it.warnings)),
    )


def _is_over(openings: NamedSequences, key: str) -> bool:
    state = openings.analysis.game.new_state()
    for move in openings.analysis.read_line(key)[0]:
        state.play(move)
    return state.is_over


def _folder(openings: NamedSequences, rematch: Rematch, settings: Settings) -> Path:
    """A match goes through its openings in turn, so each choice of them has its own league."""
    facts = rematch.player, rematch.opponent, sorted(rematch.options.items()), settings.opening
    tag = hashlib.sha256(repr(facts).encode()).hexdigest()[:8]
    folder = folder_named_after(f"{openings.player}-{openings.opponent}", f"openings-{tag}")
    return Path(settings.out or _KEPT, folder.name)


def _add(played: Match, rows: list[dict[str, Any]]) -> None:
    by_line = {row["moves"]: row for row in rows}
    for record in played.openings:
        for column in _COLUMNS:
            for result, count in getattr(record, column)._asdict().items():
                by_line[record.opening][column][result] += count

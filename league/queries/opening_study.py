"""What one player makes of some named openings: its lines, and its results against an opponent.

No game is played here. `league.match_openings` adds those that are missing.
"""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import polars as pl

from goleague.analysis.formatting import some_of
from goleague.analysis.openings.preferred import with_preferred_lines
from goleague.analysis.openings.sequences import NamedSequences, Rematch
from goleague.league.config import LEAGUES
from goleague.league.queries.checkpoint_set import CheckpointSet, find_checkpoint_set
from goleague.league.queries.opening_results import opponents_met, with_results
from goleague.league.queries.selection import GameSource, Selection, run_of_record
from goleague.league.store.locations import find_league
from goleague.league.store.reader import read_league
from goleague.league.store.schema import PLAY_SETTINGS, SELF_PLAY, SUPERSEDED
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import FilePath, Range, validated
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.search.params import MAX_VISITS

_VISITS = 100
_NOT_OF_SEARCH = ("schedule", "seed")


@validated
class StudyQuery:
    """The flags of `league openings` that choose the player and its opponent."""

    net: FilePath | None
    against: str | None
    visits: Annotated[int | None, Range(1, MAX_VISITS)]
    loader: Loader | None
    device: str


def study_openings(
    report: NamedSequences, source: GameSource, selection: Selection, query: StudyQuery
) -> NamedSequences:
    """The player is the last checkpoint of `net`, else the selection's, else the source's last."""
    pool = run_of_record(source.reader.folder)
    networks = _networks(query, selection, pool or source.reader.folder, source.reader.game.name)
    last = networks and networks.only([networks.table["name"][-1]])
    rated = pool and find_league(LEAGUES / pool.resolve().name)  # Where `league run` puts it.
    with read_league(rated or source.reader.folder) as reader:
        league = GameSource(source.name, reader, []) if rated else source
        names = _names_in(league, last) if last else list(filter(None, [selection.player]))
        options = {key: reader.setting(key) for key in PLAY_SETTINGS if key not in _NOT_OF_SEARCH}
        if not names or query.visits not in (None, options["visits"]):
            names, options = names * (not last), {"visits": query.visits or _VISITS}
        if not any(map(options.get, ("visits", "seconds", "tc"))):
            options["visits"] = _VISITS
        report = replace(report, player=last.table["name"][0] if last else selection.player)
        if last:
            report = _with_lines(report, last, options["visits"] or _VISITS, query)
        if query.against is None:
            return report
        if not networks:
            _require_met(league, selection.player, query.against)
        report = with_results(report, league, names[:1], query.against)
    if not (networks and last):
        return report
    known = networks.weights.get(query.against)
    player, opponent = networks.weights[last.table["name"][0]].path, known and known.path
    return replace(report, rematch=Rematch(str(player), str(opponent or query.against), options))


def _networks(
    query: StudyQuery, selection: Selection, folder: Path, game: str
) -> CheckpointSet | None:
    """Return the checkpoints of the selected run or player, in training order, if there are any."""
    if query.net is not None:
        return find_checkpoint_set(query.net, query.loader, 1, game)
    with suppress(LeagueError):
        networks = find_checkpoint_set(folder, query.loader, 1, game)
        table = networks.table
        if selection.player:
            table = table.filter(name=selection.player)
        elif selection.run in table["run"].drop_nulls().to_list():
            table = table.filter(run=selection.run)
        elif table["run"].n_unique() > 1:
            table = table.filter(pl.len().over("run") == pl.len().over("run").max())
        return replace(networks, table=table) if len(table) else None
    return None


def _names_in(league: GameSource, network: CheckpointSet) -> list[str]:
    """Return the league's names for the weights of one checkpoint, its own name first."""
    (name,) = network.table["name"]
    described, weights = league.reader.descriptions(), network.weights[name].sha256
    players = league.reader.player_runs().filter(~pl.col("role").is_in([SELF_PLAY, SUPERSEDED]))
    same = (it for it in players["name"] if described[it].get("weights") == weights)
    return sorted(same, key=lambda it: it != name)


def _with_lines(
    report: NamedSequences, network: CheckpointSet, visits: int, query: StudyQuery
) -> NamedSequences:
    """A checkpoint that the user did not ask for, and that cannot be loaded, is only a warning."""
    try:
        _, (studied,) = network.ask_each(
            report.analysis.game, query.device, lambda it: with_preferred_lines(report, it, visits)
        )
    except LeagueError as error:
        if query.net is not None:
            raise
        return replace(report, warnings=(*report.warnings, f"No line is preferred, since {error}"))
    return studied


def _require_met(league: GameSource, player: str | None, opponent: str) -> None:
    if player is None:
        raise LeagueError(
            f"{league.name} has no checkpoint to set against {opponent}.",
            "Give one with --net, or name one of its players with --player.",
        )
    if opponent not in (met := opponents_met(league.games(), player)):
        others = some_of(met) or "nobody"
        raise LeagueError(
            f"{player} has no game against {opponent} in {league.name}. It has met {others}.",
            "Give another --against.",
        )

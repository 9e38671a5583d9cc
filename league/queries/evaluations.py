"""What a league's own networks say, for the dashboard. It imports torch only when they are asked.

They can be asked about a position of any league. `loader` is always the one that the user named
when starting the dashboard.
"""

import math
import threading
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import polars as pl
from cachetools import LRUCache, cached

from goleague.analysis.accuracy import Accuracy
from goleague.analysis.diagram import Diagram
from goleague.analysis.game_analysis import GameAnalysis, analysis_of
from goleague.analysis.opinions import Opinions, PositionQuery
from goleague.league.queries.league_view import LeagueView, cached_in_view
from goleague.league.queries.selection import require_game
from goleague.league.store.reader import Reader, read_league
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.networks.checkpoint_files import exists
from goleague.selfplay.networks.loader import Loader

if TYPE_CHECKING:
    from goleague.league.queries.checkpoint_set import CheckpointSet

_MOST_CHECKPOINTS, _POSITIONS = 24, 1000
_DEVICE = "cpu"  # Any GPU is left to the user's training.


class PositionAddress(NamedTuple):
    """The position after `move` of the game with the id `game`, or a `start`; then a `line`."""

    folder: Path
    """The league that has the game."""
    size: int
    game: int | None
    move: int | None
    line: str = ""
    start: str | None = None
    """It is as a record holds it."""


class AskedPosition(NamedTuple):
    """A position whose line is legal."""

    analysis: GameAnalysis
    record: GameRecord
    diagram: Diagram
    is_over: bool
    start: GameRecord
    """The moves before the line."""


class PolicyView(NamedTuple):
    """One checkpoint's evaluation of a position, for the side to move."""

    win: float
    """The expected score, in which a draw counts half."""
    draw: float | None
    lead: float | None
    pass_probability: float | None
    diagram: Diagram
    """It shows the policy, and only legal moves can be clicked."""
    policy: pl.DataFrame
    """Each legal `move` and its `probability`."""


def address_in(
    league: LeagueView, size: int | None, game: int | None, move: int | None
) -> PositionAddress:
    """Without a game or a size, the board is that of the league's networks, or its commonest."""
    if game is not None:
        size = league.record(game).size
    elif size is None and league.sizes() and not knows_network_files(league):
        size = league.sizes()[0]
    return PositionAddress(league.folder, size or league.analysis(None).game.size, game, move)


def written_start(league: LeagueView, text: str) -> str | None:
    """Return a user's starting position as records hold it. No text is the usual one."""
    game = league.analysis(None).game
    try:
        return game.normal_start(text) if text else None
    except ValueError as error:
        raise LeagueError(
            f"That {game.start_notation} is not a position: {error}. Correct it, or clear it."
        ) from error


def knows_network_files(league: LeagueView) -> bool:
    with read_league(league.folder) as reader:
        return bool(_network_files(reader))


def can_play(folder: Path, league: LeagueView, size: int, loader: Loader | None) -> bool:
    """Tell whether the league in a folder has a checkpoint for `league`'s game on that board."""
    with suppress(LeagueError), read_league(folder) as reader:
        files = filter(exists, _network_files(reader) if reader.game is league.game() else ())
        one_per_run = {file.parent: file for file in files}.values()
        return any(_only_size(it, loader, reader.game.name) in (None, size) for it in one_per_run)
    return False


def present_checkpoints(league: LeagueView, loader: Loader | None) -> "CheckpointSet":
    """Leave out the checkpoints whose files have been deleted, which can happen at any time."""
    networks = all_checkpoints(league, loader)
    return networks.only([name for name, file in networks.weights.items() if exists(file.path)])


@cached_in_view()
def all_checkpoints(league: LeagueView, loader: Loader | None) -> "CheckpointSet":
    from goleague.league.queries.checkpoint_set import find_checkpoint_set

    return find_checkpoint_set(league.folder, loader, every=1)


def pair_to_compare(networks: "CheckpointSet") -> tuple[str, str]:
    """Return the middle and the last checkpoint of the largest run."""
    names = networks.table.filter(pl.col("run").eq_missing(pl.col("run").mode().min()))["name"]
    return names[(len(names) - 1) // 2], names[-1]


@cached_in_view(16)
def position_at(
    league: LeagueView, loader: Loader | None, address: PositionAddress
) -> AskedPosition:
    networks = present_checkpoints(league, loader)
    if address.game is None:
        start = GameRecord.of(game := networks.rules(address.size, None), start=address.start)
    else:
        whole = LeagueView(address.folder).record(address.game)
        start = whole.first(len(whole.moves) if address.move is None else address.move)
        game = analysis_of(networks.rules(start.size, None)).game_of(start)
    record = (analysis := analysis_of(game)).extend(start, address.line)
    diagram = analysis.diagram(record, _last_move_marked(record), {})
    replay = analysis.replay(record, "The position and line")
    replay.require_legal(len(start.moves))
    is_over = replay.final_win is not None
    return AskedPosition(analysis, record, diagram, is_over, start)


@cached_in_view(64)
def policy_at(
    league: LeagueView, loader: Loader | None, address: PositionAddress, name: str
) -> PolicyView:
    analysis, record, *_ = position_at(league, loader, address)
    query, network = PositionQuery(analysis.game, record, ""), present_checkpoints(league, loader)
    _, (raw,) = network.only([name]).ask_each(
        analysis.game, _DEVICE, lambda analyzer: analyzer.evaluate(query.positions)
    )
    is_move = raw.moves[0] >= 0
    policy = dict(zip(raw.moves[0, is_move].tolist(), raw.policy[0, is_move].tolist(), strict=True))
    diagram = analysis.diagram(record, _last_move_marked(record), policy)
    clicks = {square: move for square, move in diagram.clicks.items() if move in policy}
    moves = analysis.next_move_texts(record, policy)
    return PolicyView(
        win=float(raw.win[0]),
        draw=None if math.isnan(raw.draw[0]) else float(raw.draw[0]),
        lead=None if math.isnan(raw.lead[0]) else float(raw.lead[0]),
        pass_probability=policy.get(analysis.game.pass_move),
        diagram=replace(diagram, clicks=clicks),
        policy=pl.DataFrame({"move": moves, "probability": list(policy.values())}),
    )


@cached_in_view(16)
def opinions_at(league: LeagueView, loader: Loader | None, address: PositionAddress) -> Opinions:
    """Ask up to 24 checkpoints, evenly spaced. The warnings name no flags."""
    from goleague.league.queries.networks import opinions_of

    analysis, record, *_ = position_at(league, loader, address)
    networks = present_checkpoints(league, loader).thinned(_MOST_CHECKPOINTS)
    opinions = opinions_of(networks, PositionQuery(analysis.game, record, ""), _DEVICE)
    return replace(opinions, warnings=tuple(notice.message for notice in networks.notices))


def opinions_table(opinions: Opinions) -> pl.DataFrame:
    return opinions.moves.join(opinions.checkpoints, "name")


def accuracy_on(league: LeagueView, loader: Loader | None, reference: LeagueView) -> Accuracy:
    """Accuracy is computed again when a checkpoint is added, but not when games are."""
    require_game(reference.folder.name, reference.game(), league.game().name)
    networks = present_checkpoints(league, loader).thinned(_MOST_CHECKPOINTS)
    files = tuple((name, networks.weights[name].sha256) for name in networks.table["name"])
    games = None if reference is league else reference.status()["games"]
    accuracy = _accuracy((files, reference.folder, games), networks, reference)
    measures = accuracy.checkpoints.drop(networks.table.drop("name").columns)
    return replace(
        accuracy, checkpoints=networks.table.join(measures, "name", maintain_order="left")
    )


@cached(LRUCache(8), key=lambda key, *_: key, condition=threading.Condition())
def _accuracy(key: object, networks: "CheckpointSet", reference: LeagueView) -> Accuracy:
    from goleague.league.queries.networks import measure_accuracy

    game = networks.rules(None, None)
    accuracy = measure_accuracy(networks, game, reference.folder, _POSITIONS, _DEVICE)
    return replace(accuracy, warnings=tuple(notice.message for notice in networks.notices))


def _network_files(reader: Reader) -> list[Path]:
    players = reader.descriptions().values()
    return [Path(it["path"]) for it in players if it["kind"] == "network" and it["path"]]


@cached(LRUCache(256), condition=threading.Condition())
def _only_size(file: Path, loader: Loader | None, game_name: str) -> int | None:
    """A file that does not open has None, so that the page goes on to say what is wrong."""
    from goleague.selfplay.networks.loading import declared_size

    with suppress(PlayerError, OSError):
        return declared_size(file, loader, game_name)
    return None


def _last_move_marked(record: GameRecord) -> dict[int, str]:
    return dict.fromkeys(record.moves[-1:].tolist(), "•")

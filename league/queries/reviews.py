"""`league review`, which searches every position of some games with one network."""

import os
from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import Annotated

import polars as pl

from goleague.analysis.game_analysis import analysis_of
from goleague.analysis.review import Review, annotate, evaluate_moves, rank_moves
from goleague.league.io.imports import as_paths
from goleague.league.io.record_output import RecordOutput
from goleague.league.players.checkpoint_names import name_of
from goleague.league.queries.checkpoint_set import ProgressCallback, no_progress
from goleague.league.queries.selection import (
    GameFiles,
    game_in,
    open_games,
    require_playable,
    select_records,
)
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.game_record import GameRecord
from goleague.selfplay.core.validation import Range, validated_call
from goleague.selfplay.networks.live_modules import TorchModule, takes_modules
from goleague.selfplay.networks.loader import Loader, UserFunction
from goleague.selfplay.networks.trained_rules import checkpoint_game, trained_rules
from goleague.selfplay.players.analyzer import Analyzer
from goleague.selfplay.search.params import MAX_VISITS

_MOST_GAMES = 100
_GAME_COLUMNS = {
    "game": pl.Int64,
    **dict.fromkeys(["source", "black", "white", "winner"], pl.String),
    "komi": pl.Float64,
}


@takes_modules
@validated_call
def review(
    games: GameFiles,
    net: str | os.PathLike[str] | TorchModule,
    *,
    game: Sequence[int] = (),
    out: str | os.PathLike[str] | None = None,
    visits: Annotated[int, Range(2, MAX_VISITS)] = 32,
    top: Annotated[int, Range(1, 10_000)] = 5,
    komi: float | None = None,
    loader: UserFunction | None = None,
    encoding: UserFunction | None = None,
    heads: str | None = None,
    device: str = "auto",
    float32: bool = False,
    progress: ProgressCallback = no_progress,
) -> Review:
    """Search every position of some records, or of the games of a league with the ids `game`.

    Each game's `top` mistakes and surprises are marked in the records that are written to `out`.
    """
    network, opener = Path(net).expanduser(), Loader.of(loader, encoding, heads)
    require_playable(games, net, plays := checkpoint_game(network))
    with open_games(games, plays) as files:
        found, game_class = select_records(files, game, _MOST_GAMES), files.reader.game
    warnings = files.warnings + [
        f"{it.source} has no moves." for it in found if not len(it.record.moves)
    ]
    if not (found := [entry for entry in found if len(entry.record.moves)]):
        raise LeagueError(f"{warnings[-1]} Give a game to review.")
    target = None if out is None else Path(out).expanduser()
    if target:
        inputs = [*as_paths(games), *(Path(name.rpartition("#")[0] or name) for name, _ in found)]
        output = RecordOutput.at(target, game_class.records(), inputs)
        output.require_place_for(len(found))
    trained = trained_rules(network)
    rules = [_rules(game_class, trained, record, komi) for _, record in found]
    for (source, record), own in zip(found, rules, strict=True):
        analysis_of(own).replay(record, source)  # This refuses a bad record before any search.
        if "komi" in own.rules and komi is None and record.komi is None:
            warnings.append(
                f"{source} gives no komi, so {own.rules['komi']:g} is taken. See --komi."
            )

    total, done, evaluated = sum(len(record.moves) + 1 for _, record in found), count(1), []
    try:
        for (source, record), own in zip(found, rules, strict=True):
            analyzer = Analyzer(network, own, opener, device, float32)
            replay = analysis_of(own).replay(record, source)
            evaluated.append(
                evaluate_moves(replay, analyzer, visits, lambda: progress(next(done), total))
            )
    except PlayerError as error:
        # This command has no --size: the record decides the board.
        hint = "Give a --net for the game's board." if "--size" in error.hint else error.hint
        raise LeagueError(f"{net}: {error.message}", hint) from error
    pass_move = rules[0].pass_move
    pass_text = None if pass_move is None else rules[0].format_move(pass_move)
    moves, mistakes, surprises = rank_moves(evaluated, top, pass_text)
    rows = [
        (number, source, record.black, record.white, record.winner, own.rules.get("komi"))
        for number, (source, record), own in zip(count(1), found, rules)
    ]
    result = Review(
        network=name_of(Path(network.name)),
        visits=visits,
        games=pl.DataFrame(rows, _GAME_COLUMNS, orient="row"),
        moves=moves,
        mistakes=mistakes,
        surprises=surprises,
        out=target,
        warnings=tuple(warnings),
        analysis=analysis_of(rules[0]),
    )
    if target:
        annotated = (
            (f"review-{number}", annotate(own, record, number, result, output.format))
            for number, (_, record), own in zip(count(1), found, rules)
        )
        output.write(annotated, len(found))
    return result


def default_review_file(games: Sequence[Path], ids: Sequence[int], net: Path) -> str:
    """Return a name such as `GAME-review.sgf`. The review of one file keeps that file's format."""
    records = game_in(games, checkpoint_game(net.expanduser())).records()
    is_kept = len(games) == 1 and games[0].suffix in records.writers()
    suffix = games[0].suffix if is_kept else records.suffixes[0]
    stem = games[0].resolve().stem.removesuffix(suffix)  # A compressed file has two endings.
    return "-".join([stem, *map(str, ids[:3]), f"review{suffix}"])


def _rules(game: type[Game], trained: Game | None, record: GameRecord, komi: float | None) -> Game:
    """The user's komi goes before the record's rules, and those before the network's."""
    usual = game.with_rules(trained, size=record.size)
    return game.with_rules(analysis_of(usual).game_of(record), komi=komi)

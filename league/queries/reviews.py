"""`league review`."""

import os
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

import polars as pl

from goleague.analysis.review import Review, annotate, judge, rank
from goleague.league.io.imports import as_paths
from goleague.league.io.outputs import require_writable
from goleague.league.players.checkpoint_names import name_of
from goleague.league.queries.checkpoint_set import Progress, silently
from goleague.league.queries.records import positions_in, read_records, rules_of
from goleague.league.queries.selection import Collection
from goleague.league.tables import written_for_user
from goleague.selfplay.core.checks import require_range
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.networks.trained_rules import trained_rules
from goleague.selfplay.players.analyzer import Analyzer
from goleague.selfplay.search.params import MAX_VISITS

_MOST_GAMES = 100


def review(
    games: Collection,
    net: str | os.PathLike[str],
    *,
    game: Sequence[int] = (),
    out: str | os.PathLike[str] | None = None,
    visits: int = 32,
    top: int = 5,
    komi: float | None = None,
    loader: str | None = None,
    device: str = "auto",
    float32: bool = False,
    progress: Progress = silently,
) -> Review:
    """Search every position of some SGF games, or of the games of a league with the ids `game`.

    Each game's `top` mistakes and surprises are marked in the SGF, which is written to `out`.
    """
    require_range("visits", visits, 2, MAX_VISITS)
    require_range("top", top, 1, 10_000)
    found, warnings = read_records(games, game, most=_MOST_GAMES)
    warnings += [f"{source} has no moves." for source, record in found if not len(record.moves)]
    if not (found := [entry for entry in found if len(entry.record.moves)]):
        raise LeagueError(f"{warnings[-1]} Give a game to review.")
    target = None if out is None else Path(out).expanduser()
    if target:
        files = [Path(source.rpartition("#")[0] or source) for source, _ in found]
        require_writable(target, [".sgf"], inputs=[*as_paths(games), *files])
    trained = trained_rules(Path(net).expanduser())
    rules = [rules_of(r, Go.with_rules(trained, size=r.size), komi) for _, r in found]
    for (source, record), own in zip(found, rules, strict=True):
        positions_in(record, own, source)  # A bad record must not wait for the others' search.
        if komi is None and record.komi is None:
            warnings.append(f"{source} gives no komi, so {own.komi:g} is taken. See --komi.")

    total, done, judged = sum(len(record.moves) + 1 for _, record in found), count(1), []
    try:
        for (source, record), own in zip(found, rules, strict=True):
            analyst = Analyzer(Path(net).expanduser(), own, loader, device, may_round=not float32)
            positions = positions_in(record, own, source)
            judged.append(
                judge(record, positions, analyst, visits, lambda: progress(next(done), total))
            )
    except PlayerError as error:
        cause = re.sub(r"Use it with --size \d+", "Give a --net for the game's board", str(error))
        raise LeagueError(f"{net}: {cause}") from error
    moves, mistakes, surprises = rank(judged, top)
    rows = [
        (number, source, record.black, record.white, record.winner, float(own.komi))
        for number, (source, record), own in zip(count(1), found, rules)
    ]
    texts = dict.fromkeys(["source", "black", "white", "winner"], pl.String)
    result = Review(
        network=name_of(Path(Path(net).name)),
        visits=visits,
        games=pl.DataFrame(rows, {"game": pl.Int64, **texts, "komi": pl.Float64}, orient="row"),
        moves=moves,
        mistakes=mistakes,
        surprises=surprises,
        out=target,
        warnings=tuple(warnings),
    )
    if target:
        with written_for_user(target) as file:
            file.writelines(annotate(r, n, result) for n, (_, r) in enumerate(found, start=1))
    return result

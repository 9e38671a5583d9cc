"""The commands that play a league: `run` and `demo`."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from goleague import league
from goleague.league.cli import options, pages
from goleague.league.cli.help import output
from goleague.league.cli.output import GAMES_ARE_KEPT, Json, Plot, show_standings, stopped
from goleague.league.cli.output_files import OutputFiles, Table
from goleague.league.config import (
    DEFAULT_POOL,
    DEMO_GAMES,
    DEMO_LEAGUE,
    demo_folders,
    league_folder,
)
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import DEFAULT_GAME

if TYPE_CHECKING:
    from goleague.league.standings.standings import Standings


@options.explains_players
@options.with_flags(options.POOL_FLAGS)
def run(
    context: typer.Context,
    pool: Annotated[
        Path | None,
        options.pool(
            "DIR",
            "The folder of checkpoints to rate. Each sub-folder is a separate training run. "
            "Default: none, so that only baselines and engines play.",
        ),
    ] = None,
    watch: Annotated[
        bool | None,
        options.pool(
            None, "Keep running, and rate new checkpoints as they are written.", "--watch"
        ),
    ] = None,
    max_idle: Annotated[
        float | None,
        options.pool("S", "End --watch after S seconds with nothing to play. Default: never."),
    ] = None,
    challenger: Annotated[
        list[str] | None,
        options.schedule(
            "NAME",
            "The player that meets all others in a gauntlet. Default: each run's last checkpoint.",
        ),
    ] = None,
    out: options.PoolLeague = None,
    table: Table = None,
    plot: Plot = None,
    tensorboard: Annotated[
        Path | None,
        output(
            "DIR", "Write each run's Elo and its bounds by step for TensorBoard. Default: none."
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """Rate a folder of checkpoints by playing them against each other and baselines.

    Repeat the command to resume, or to add new checkpoints. A league remembers its game, rules,
    search settings, adjudication, seed, schedule and stopping rule, which then replace the defaults
    below.
    """
    files = OutputFiles.take_from(context)
    settings = options.settings_from(context)
    standings = _play(lambda: league.run(settings), league_folder(settings), as_json)
    files.write(standings)
    if not as_json:
        _print_next_steps(standings, _advice_on_precision(standings))


def demo(
    games: Annotated[
        int, options.schedule("N", f"Stop when the league has N games. Default: {DEMO_GAMES:,}.")
    ] = DEMO_GAMES,
    game: Annotated[
        str, options.rules("NAME", "The game of the checkpoints: go, chess or shogi. Default: go.")
    ] = DEFAULT_GAME,
    pool: Annotated[
        Path | None,
        output(
            "DIR",
            f"The folder to copy the checkpoints to. Default: {DEFAULT_POOL}, or "
            f"{DEFAULT_POOL}-GAME for another game than Go.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        output(
            "LEAGUE",
            f"The folder that keeps the games. Default: {DEMO_LEAGUE}, or {DEMO_LEAGUE}-GAME "
            "for another game than Go.",
        ),
    ] = None,
    no_dashboard: Annotated[
        bool, output(None, "Print the table, and do not open the dashboard.", "--no-dashboard")
    ] = False,
    as_json: Json = False,
) -> None:
    """Rate the bundled checkpoints of a training run, and open the dashboard."""
    usual_pool, usual_out = demo_folders(game)
    pool, out = pool or usual_pool, out or usual_out
    standings = _play(lambda: league.demo(out, pool=pool, games=games, game=game), out, as_json)
    if not as_json:
        _print_next_steps(
            standings, f"Rate with search:    league run --pool {shlex.quote(f'{pool}/')}"
        )
    if not (no_dashboard or as_json):
        pages.dashboard([out])


def _play(job: Callable[[], "Standings"], folder: Path, as_json: bool) -> "Standings":
    """Run `job` and print its standings. After Ctrl-C, print those of the games so far."""
    try:
        standings = job()
    except KeyboardInterrupt:
        with suppress(LeagueError):
            if (standings := league.rate(folder)).games:
                show_standings(standings, as_json)
        stopped(GAMES_ARE_KEPT)
    show_standings(standings, as_json)
    return standings


def _advice_on_precision(standings: "Standings") -> str:
    if standings.precision is None and (standings.players["tier"] > 0).any():
        return "Measure the gaps:    add the baselines that the notes suggest"
    if standings.precision is None:
        return "Rate everyone:       add --precision 100, without --games"
    half = max(1, float(f"{standings.precision / 2:.2g}"))
    return (
        f"Halve the errors:    add --precision {half:g}, without --games "
        f"(they are within ±{standings.precision:,.0f})"
    )


def _print_next_steps(standings: "Standings", first: str) -> None:
    from goleague.league.queries.selection import game_in

    assert standings.league
    if standings.left_out:
        print(f"Note: these players were left out or retired: {', '.join(standings.left_out)}.")
    folder = shlex.quote(str(standings.league))
    suffix = game_in(standings.league).records().suffixes[0]
    print(
        f"\nNext\n  {first}\n"
        f"  Show more tables:    league rate {folder} --cross-table --nash --trend\n"
        f"  Open the dashboard:  league dashboard {folder}\n"
        f"  Export the games:    league export {folder} --out games{suffix}"
    )

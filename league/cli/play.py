"""The commands that play a league: `run` and `demo`."""

import shlex
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from goleague import league
from goleague.league.cli import options, viewing
from goleague.league.cli.options import length, who
from goleague.league.cli.output import KEPT, Json, show_standings, stopped
from goleague.league.config import DEFAULT_POOL, DEMO_GAMES, DEMO_LEAGUE, league_folder
from goleague.selfplay.core.errors import LeagueError

if TYPE_CHECKING:
    from goleague.league.standings.standings import Standings


def run(
    context: typer.Context,
    pool: Annotated[Path | None, who("DIR", "Checkpoints. Sub-folders are separate runs.")] = None,
    pattern: options.Pattern = None,
    steps_regex: options.StepsRegex = None,
    every: Annotated[int | None, who("N", "Take only every Nth checkpoint of a run.")] = None,
    loader: options.Loader = None,
    engine_template: Annotated[
        str | None, who("COMMAND", "Play the pool through GTP: 'mine -w {checkpoint}'.")
    ] = None,
    baseline: Annotated[
        list[str] | None,
        who(
            "PLAYER",
            f"{options.PLAYERS}; or none. Repeatable. Default: random, rollouts and GNU Go.",
        ),
    ] = None,
    check: options.Check = None,
    engine: options.Engine = None,
    referee: options.Referee = None,
    size: options.Size = None,
    komi: options.Komi = None,
    ko: options.Ko = None,
    suicide: options.Suicide = None,
    visits: options.Visits = None,
    seconds: options.Seconds = None,
    search: options.Search = None,
    resign: options.Resign = None,
    book: options.Book = None,
    book_moves: options.BookMoves = None,
    opening: options.Opening = None,
    out: Annotated[Path | None, length("LEAGUE", "Default: data/games/<the pool's name>.")] = None,
    precision: options.Precision = None,
    games: options.Games = None,
    schedule: options.Schedule = None,
    challenger: Annotated[
        list[str] | None, length("NAME", "Runs the gauntlet. Default: each run's last.")
    ] = None,
    notes: Annotated[
        bool | None,
        length(None, "Whether each move's win rate, lead and prior are kept (default)."),
    ] = None,
    watch: Annotated[
        bool | None, length(None, "Keep rating checkpoints as they are written.", "--watch")
    ] = None,
    max_idle: Annotated[float | None, length("S", "End a watch after idling this long.")] = None,
    seed: options.Seed = None,
    config: options.Config = None,
    workers: options.Workers = None,
    device: options.Device = None,
    ray: options.Ray = None,
    float32: options.Float32 = None,
    gpu_memory: options.GpuMemory = None,
    move_timeout: options.MoveTimeout = None,
    engine_games: options.EngineGames = None,
    as_json: Json = False,
) -> None:
    """Play a pool of checkpoints against each other and baselines, and rate them."""
    settings = options.settings_from(context)
    standings = _play(lambda: league.run(settings), league_folder(settings), as_json)
    if not as_json:
        _suggest(standings, _more_games(standings))


def demo(
    out: Annotated[Path, typer.Option(metavar="LEAGUE", help="Where to keep it.")] = DEMO_LEAGUE,
    pool: Annotated[Path, typer.Option(metavar="DIR", help="For the checkpoints.")] = DEFAULT_POOL,
    games: Annotated[int, typer.Option(metavar="N", help="The league's total.")] = DEMO_GAMES,
    no_dashboard: Annotated[
        bool, typer.Option("--no-dashboard", help="End with the table, and open nothing.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Write out the checkpoints of a real 9×9 training run, rate them, and show the league."""
    standings = _play(lambda: league.demo(out, pool=pool, games=games), out, as_json)
    if not as_json:
        _suggest(standings, f"Rate them in full:   league run --pool {shlex.quote(f'{pool}/')}")
    if not (no_dashboard or as_json):
        viewing.dashboard([out])


def _play(job: Callable[[], "Standings"], folder: Path, as_json: bool) -> "Standings":
    try:
        standings = job()
    except KeyboardInterrupt:
        with suppress(LeagueError):
            if (standings := league.rate(folder)).games:
                show_standings(standings, as_json)
        stopped(KEPT)
    show_standings(standings, as_json)
    return standings


def _more_games(standings: "Standings") -> str:
    if standings.precision is None and (standings.players["tier"] > 0).any():
        return "Measure the gaps:    add the baselines that the notes suggest"
    if standings.precision is None:
        return "Rate everyone:       add --precision 100, without --games"
    half = max(1, float(f"{standings.precision / 2:.2g}"))
    return (
        f"Halve the errors:    add --precision {half:g}, without --games "
        f"(they are within ±{standings.precision:,.0f})"
    )


def _suggest(standings: "Standings", first: str) -> None:
    if standings.left_out:
        print(f"Note: left out or retired, as said above: {', '.join(standings.left_out)}.")
    folder = shlex.quote(str(standings.league))
    print(
        f"\nNext\n  {first}\n"
        f"  Look closer:         league rate {folder} --cross-table --nash --trend\n"
        f"  See it all:          league dashboard {folder}\n"
        f"  Look at the games:   league export {folder} --out games.sgf"
    )

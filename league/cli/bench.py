"""`league bench`."""

from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from goleague.league.cli.output import Json, print_json
from goleague.selfplay.core.checks import require_choice

_BENCHMARKS = {
    "match": "speed, beside `katago match`",
    "strength": "the score against KataGo",
    "league": "the cost of rating a pool, beside KataGo's round robin",
    "inference": "each arithmetic, beside torch's float32",
    "gpu": "trees on the GPU, beside trees on the CPU",
    "cluster": "workers on Ray, beside plain ones",
    "coordinator": "the games a second that it takes from simulated workers",
    "board": "playouts beside OpenSpiel, and search beside mctx",
    "rollouts": "the learnt policy's speed, and its score against uniform playouts",
    "workers": "two, beside one",
    "memory": "a league, beside one of ten times the games",
    "schedule": "games saved over a round robin",
    "overhead": "the scheduler's share of a large league",
    "fit": "rating a million games, beside choix",
    "sprt": "its error rates",
    "referee": "the winners of games with dead stones, beside KataGo's",
    "repeats": "the SPRT and intervals, for players who repeat their games",
    "recipes": "fast beside alphago-zero, after equal CPU time",
    "ablations": "fast, beside itself without each of its parts",
    "import": "reading SGF, beside sgfmill",
    "joseki": "200,000 games, beside 50,000",
    "dashboard": "200,000 games in a browser, beside 2,000",
}
_LOWER_IS_BETTER = {"sprt", "repeats", "memory", "overhead", "dashboard", "fit"}
_LISTING = "\n".join(f"{name}: {text}" for name, text in _BENCHMARKS.items())


def bench(
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"\b\n{_LISTING}")] = "match",
    network: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="A KataGo network, or two. Default: KataGo's own."),
    ] = None,
    size: Annotated[list[int] | None, Option(metavar="N", help="Only this board.")] = None,
    games: Annotated[int | None, Option(metavar="N", min=2, help="Games in each part.")] = None,
    float32: Annotated[bool, Option("--float32", help="Never use 16 bits.")] = False,
    avx2: Annotated[
        bool, Option("--avx2", help="For match: also play as a CPU without AVX-512 would.")
    ] = False,
    repetitions: Annotated[int | None, Option(metavar="N", min=2, help="Of a simulation.")] = None,
    seconds: Annotated[
        float | None,
        Option(metavar="S", min=0.1, help="For each side of a timed benchmark."),
    ] = None,
    collection: Annotated[
        Path | None, Option(metavar="SGF", help="For import and joseki: a file, folder or archive.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Measure speed, strength, memory or accuracy, as a ratio beside a peer in the same run."""
    require_choice("NAME", name, _BENCHMARKS)

    from goleague.league.bench.harness import Options

    options = Options(
        network or [], size or [], games, float32, repetitions, seconds, collection, avx2
    )
    module = "importing" if name == "import" else name
    cases = import_module(f"goleague.league.bench.{module}").measure(options)
    if as_json:
        worst = max if name in _LOWER_IS_BETTER else min
        rows = [{**asdict(case), "ratio": case.ratio} for case in cases]
        print_json({"name": name, "ratio": worst(case.ratio for case in cases), "cases": rows})
        return
    for case in cases:
        print(f"{case.name}: {case.ratio:.2f}× {case.peer}")
        print(f"  {case.unit}: {case.ours:,.5g} against {case.theirs:,.5g}")
        for key, value in case.details.items():
            print(f"  {key.replace('_', ' ')}: {value:,.5g}")

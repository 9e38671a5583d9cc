"""`league bench`: the list of benchmarks, and the printing of their cases."""

from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Annotated, NamedTuple

from goleague.league.cli.help import argument, group, with_section
from goleague.league.cli.options import FLOAT32_HELP
from goleague.league.cli.output import Json, print_json
from goleague.selfplay.core.validation import OneOf, check


class Benchmark(NamedTuple):
    """What `league bench NAME` runs, and what its help says."""

    function: str
    """`MODULE.FUNCTION` within `league/bench`. It takes `Options` and returns a list of `Case`."""
    summary: str


BENCHMARKS = {
    "match": Benchmark("match.measure", "Compare moves per CPU second with `katago match`."),
    "pool": Benchmark("pool.measure", "Compare pools of 20, 200 and 1,000 checkpoints with two."),
    "pool-match": Benchmark(
        "pool.measure_against_katago", "Compare a pool of 100 networks with `katago match`."
    ),
    "loader": Benchmark(
        "loader.measure", "Compare a user's model and encoding with the built-in ones."
    ),
    "evaluator": Benchmark(
        "evaluator.measure", "Compare the time to hand a model to an evaluator with torch.save."
    ),
    "plan": Benchmark("pool.measure_plan", "Compare a default run's time with its three minutes."),
    "strength": Benchmark(
        "strength.measure", "Play our search against KataGo's, with the same network."
    ),
    "league": Benchmark(
        "league.measure", "Compare the CPU time to rate a pool with a round robin by KataGo."
    ),
    "inference": Benchmark(
        "inference.measure", "Compare each inference backend with torch's float32."
    ),
    "gpu": Benchmark(
        "gpu.measure", "Compare search on the GPU with CPU trees and mctx, and time a large pool."
    ),
    "cluster": Benchmark("parallel.measure_cluster", "Compare workers on Ray with local workers."),
    "coordinator": Benchmark(
        "coordinator.measure", "Count the games per second that one coordinator can store."
    ),
    "board": Benchmark("board.measure", "Compare playouts with OpenSpiel, and search with mctx."),
    "lc0-speed": Benchmark(
        "lc0.measure_speed", "Compare the nodes per CPU second of a match with Lc0's."
    ),
    "lc0-strength": Benchmark(
        "lc0.measure_strength", "Play our search against Lc0's, with the same network and nodes."
    ),
    "perft": Benchmark("perft.measure", "Compare the move generator of chess with python-chess."),
    "shogi-perft": Benchmark(
        "shogi.measure_perft", "Compare the move generator of shogi with Fairy-Stockfish."
    ),
    "shogi-search": Benchmark(
        "shogi.measure_search", "Measure the share of a shogi match that is outside the network."
    ),
    "rollouts": Benchmark(
        "rollouts.measure", "Time the learnt rollout policy, and play it against uniform playouts."
    ),
    "workers": Benchmark(
        "parallel.measure_workers", "Compare the speed of two workers with that of one."
    ),
    "memory": Benchmark(
        "large_pool.measure_memory", "Compare a league's peak memory at ten times the games."
    ),
    "schedule": Benchmark(
        "schedule.measure", "Count the games that adaptive pairing saves over a round robin."
    ),
    "draws": Benchmark("draws.measure", "Check the intervals and the stopping rule under draws."),
    "compare": Benchmark("compare.measure", "Check the intervals of a comparison over seeds."),
    "overhead": Benchmark(
        "large_pool.measure_overhead",
        "Measure the coordinator's share of the CPU time of a large league.",
    ),
    "fit": Benchmark("fit.measure", "Compare the time to rate a million games with choix."),
    "sprt": Benchmark("sprt.measure", "Compare the SPRT's error rates with its stated risks."),
    "referee": Benchmark(
        "referee.measure", "Compare our winners of games with dead stones with KataGo's."
    ),
    "repeats": Benchmark(
        "repeats.measure", "Check the SPRT and the intervals on players that repeat their games."
    ),
    "recipes": Benchmark(
        "recipes.measure_recipes", "Compare the recipes fast and alphago-zero after equal CPU time."
    ),
    "ablations": Benchmark(
        "recipes.measure_ablations",
        "Compare the recipe fast with itself without each of its parts.",
    ),
    "import": Benchmark(
        "sgf_collection.measure_import", "Compare the speed of importing SGF with sgfmill."
    ),
    "pgn": Benchmark(
        "record_import.measure_pgn", "Compare the speed of importing PGN with python-chess."
    ),
    "csa": Benchmark(
        "record_import.measure_csa", "Compare the speed of importing CSA with python-shogi."
    ),
    "joseki": Benchmark(
        "sgf_collection.measure_joseki",
        "Compare the speed of counting sequences in 200,000 games and in 50,000.",
    ),
    "dashboard": Benchmark(
        "dashboard.measure", "Compare the time to show 200,000 games and 2,000 in a browser."
    ),
}

_work, _arithmetic = group("What is measured"), group("Arithmetic")
_OWN_DEFAULT = "Default: each benchmark has its own."


@with_section("Benchmarks", {name: benchmark.summary for name, benchmark in BENCHMARKS.items()})
def bench(
    name: Annotated[str, argument("[NAME]", "The benchmark to run. Default: match.")] = "match",
    network: Annotated[
        list[Path] | None,
        _work(
            "FILE",
            "A KataGo network to play with, or one of Lc0's. Give two to play them against each "
            "other. Default: the small networks that come with KataGo, or Maia.",
        ),
    ] = None,
    size: Annotated[
        list[int] | None, _work("N", f"Measure only this board size. {_OWN_DEFAULT}")
    ] = None,
    games: Annotated[
        int | None, _work("N", f"How many games each case has, at least 2. {_OWN_DEFAULT}", min=2)
    ] = None,
    repetitions: Annotated[
        int | None,
        _work("N", f"How often a simulation is repeated, at least 2 times. {_OWN_DEFAULT}", min=2),
    ] = None,
    seconds: Annotated[
        float | None,
        _work("S", f"How many seconds each side of a timed case runs. {_OWN_DEFAULT}", min=0.1),
    ] = None,
    collection: Annotated[
        Path | None,
        _work(
            "SGF",
            "The file, folder or archive of games that import and joseki read. "
            "Default: ../shared/sgf/pro19.tar.gz if it exists and --games is not given, or else "
            "random games.",
        ),
    ] = None,
    float32: Annotated[bool, _arithmetic(None, FLOAT32_HELP, "--float32")] = False,
    avx2: Annotated[
        bool, _arithmetic(None, "In match, also play as a CPU without AVX-512 would.", "--avx2")
    ] = False,
    as_json: Json = False,
) -> None:
    """Measure speed, strength, memory or accuracy against a peer on this machine.

    Each case reports the ratio of our figure to the peer's, and whether a higher or a lower ratio
    is better. The summary is the worst case.
    """
    check("NAME", name, Annotated[str, OneOf(BENCHMARKS)])

    from goleague.league.bench.harness import Options, worst_case

    options = Options(
        network or [], size or [], games, float32, repetitions, seconds, collection, avx2
    )
    module, function = BENCHMARKS[name].function.split(".")
    cases = getattr(import_module(f"goleague.league.bench.{module}"), function)(options)
    worst = worst_case(cases)
    if as_json:
        rows = [{**asdict(case), "ratio": case.ratio} for case in cases]
        print_json({"name": name, "ratio": worst.ratio, "worst": worst.name, "cases": rows})
        return
    for case in cases:
        print(f"{case.name}: {case.ratio:.2f}× {case.peer} ({case.better} is better)")
        print(f"  {case.unit}: {case.ours:,.5g} against {case.theirs:,.5g}")
        for key, value in case.details.items():
            print(f"  {key.replace('_', ' ')}: {value:,.5g}")
    if len(cases) > 1:
        print(f"The worst case is {worst.name}, at {worst.ratio:.2f}× {worst.peer}.")

"""Print the results of matches, scaling curves, tunings and experiments."""

from typing import TYPE_CHECKING

import polars as pl
from rich.console import Console

from goleague.analysis.formatting import interval, number, percent, rating_interval
from goleague.league.display.standings import print_references
from goleague.league.display.terminal import make_table, plain, print_warnings
from goleague.league.tournament.match import Match, Wdl
from goleague.league.tournament.scale import Scaling
from goleague.league.tournament.tuning.tuner import Tuning
from goleague.ratings.units import Z95

if TYPE_CHECKING:
    from goleague.league.experiments.runner import Experiment

_OPENINGS, _TRIALS = 20, 8
_VERDICTS = {
    "H1": "H1 is accepted: {a} passes.",
    "H0": "H0 is accepted: {a} fails.",
    "undecided": "undecided: the games ran out. Give more --games.",
    "promote": "promote {a}.",
    "reject": "reject {a}.",
    "stronger": "{a} is stronger.",
    "weaker": "{a} is weaker.",
    "unclear": "unclear: the interval includes 0.",
}


def print_match(console: Console, match: Match) -> None:
    console.print(plain(f"{match.a} against {match.b}", "bold"))
    table = make_table([""], ["Wins", "Draws", "Losses", "Score"])
    records = {"As Black": match.as_black, "As White": match.as_white}
    for title, record in (records | {"In all": Wdl(match.wins, match.draws, match.losses)}).items():
        score = f"{(record.wins + record.draws / 2) / sum(record):.1%}" if sum(record) else ""
        table.add_row(title, *map(number, record), score)
    console.print(table)
    if match.openings:
        _print_openings(console, match)
    console.print(f"\nPairs with 0, ½, 1, 1½ and 2 points: {', '.join(map(str, match.pairs))}.")
    console.print(
        f"Logistic Elo {match.elo:+z,.0f}, 95% interval {interval(match.low, match.high)}. "
        f"Likelihood of superiority {match.los:.1%}."
    )
    if match.llr_bounds:
        lower, upper = match.llr_bounds
        console.print(
            f"Log-likelihood ratio {match.llr:.2f}, with bounds {lower:.2f} and {upper:.2f}."
        )
    console.print(plain(f"Verdict: {_VERDICTS[match.verdict].format(a=match.a)}", "bold"))
    print_warnings(console, match.warnings)


def _print_openings(console: Console, match: Match) -> None:
    table = make_table(["Opening"], ["As Black: W/D/L", "As White: W/D/L", "Score"])
    for played in match.openings[:_OPENINGS]:
        sides = played.as_black, played.as_white
        score = sum(side.wins + side.draws / 2 for side in sides) / sum(map(sum, sides))
        table.add_row(played.opening, *("/".join(map(str, side)) for side in sides), f"{score:.1%}")
    console.print()
    console.print(table)
    if len(match.openings) > _OPENINGS:
        console.print(f"--json has all {len(match.openings):,} openings.")


def print_scaling(console: Console, scaling: Scaling) -> None:
    table = make_table(
        ["Player"], [scaling.unit.title(), "Elo", "95% interval", "Games", "Elo a doubling"]
    )
    label = pl.when(pl.col("player").is_first_distinct()).then("player").otherwise(pl.lit(""))
    rows = scaling.points.with_columns(player=label).rows(named=True)
    baselines = scaling.standings.players.join(
        scaling.points, "name", "anti", maintain_order="left"
    )
    for row in rows + baselines.rows(named=True):
        budget = f"{row['budget']:,g}" if "budget" in row else ""
        figures = number(row["elo"]), rating_interval(row), number(row["games"])
        gain = number(row.get("elo_per_doubling"))
        name = plain(row.get("player", row["name"]))
        table.add_row(name, budget, *figures, gain, style="" if budget else "dim")
    console.print(table)
    console.print()
    for player, slope, error in scaling.slopes.drop_nulls().iter_rows():
        text = (
            f"{player}: {number(slope)} ± {number(Z95 * error)} Elo per doubling of {scaling.unit}."
        )
        console.print(plain(text, "bold"))
    print_references(console, scaling.standings)
    print_warnings(console, scaling.standings.warnings)


def print_tuning(console: Console, tuning: Tuning) -> None:
    table = make_table([], [*tuning.options, "Games", "Score", "Modelled Elo"])
    for *values, games, share, elo in tuning.trials.sort("elo").reverse().head(_TRIALS).iter_rows():
        table.add_row(*(f"{v:g}" for v in values), number(games), percent(share), number(elo))
    console.print(f"The best of {len(tuning.trials):,} settings tried:")
    console.print(table)
    console.print()
    print_match(console, tuning.confirmation)
    if tuning.confirmation.verdict == "stronger":
        console.print(plain(f"Play it as {tuning.player}", "bold"), soft_wrap=True)
    else:
        console.print(
            "No setting has proved stronger. Keep yours, or give more --trials or --confirm."
        )


def print_experiment(console: Console, experiment: "Experiment") -> None:
    console.print(plain(experiment.title, "bold"))
    table = make_table(["Player"], ["Elo", "95% error", "Games", "ms a move"])
    for row in experiment.points.iter_rows(named=True):
        figures = (number(row[column]) for column in ("elo", "error", "games"))
        table.add_row(
            plain(row["name"]), *figures, number(row["seconds"] and 1000 * row["seconds"], 2)
        )
    console.print(table)
    console.print("The ratings and their errors are relative to the mean of these players.")
    print_warnings(console, experiment.warnings)

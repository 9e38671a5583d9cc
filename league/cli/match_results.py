"""Print the results of matches and tunings."""

import polars as pl
from rich.console import Console

from goleague.analysis.formatting import interval, number, percent
from goleague.league.display.costs import print_costs
from goleague.league.display.terminal import make_table, plain, print_warnings
from goleague.league.store.costs import PLAYER_COSTS
from goleague.league.tournament.match import Match, Wdl
from goleague.league.tournament.tuning.tuner import Tuning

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
    stones = f", with {match.handicap} handicap stones," if match.handicap else ""
    console.print(plain(f"{match.a}{stones} against {match.b}", "bold"))
    table = make_table([""], ["Wins", "Draws", "Losses", "Score"])
    records = {"As Black": match.as_black, "As White": match.as_white}
    records["In all"] = Wdl(match.wins, match.draws, match.losses)
    for title, record in ({"As Black": match.as_black} if match.handicap else records).items():
        score = f"{(record.wins + record.draws / 2) / sum(record):.1%}" if sum(record) else ""
        table.add_row(title, *map(number, record), score)
    console.print(table)
    if match.openings:
        _print_openings(console, match)
    if match.handicap:
        console.print("\nElo and the verdict are of games at this handicap, and not of even games.")
    else:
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
    topic = "Verdict at this handicap" if match.handicap else "Verdict"
    console.print(plain(f"{topic}: {_VERDICTS[match.verdict].format(a=match.a)}", "bold"))
    print_costs(console, pl.DataFrame(match.costs, {"name": pl.String} | PLAYER_COSTS))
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

"""Print the results of matches and tunings."""

import polars as pl
from rich.console import Console
from rich.table import Table

from goleague.analysis.formatting import interval, number, percent
from goleague.league.display.colours import COLOUR_TITLES, sides_in_order
from goleague.league.display.costs import print_costs
from goleague.league.display.terminal import make_table, plain, print_warnings
from goleague.league.store.costs import PLAYER_COSTS
from goleague.league.tournament.match import Match, Wdl
from goleague.league.tournament.openings import readable_opening
from goleague.league.tournament.tuning.tuner import Tuning
from goleague.ratings.units import Z95
from goleague.selfplay.core.game import DEFAULT_GAME, Game, load_game

_OPENINGS, _TRIALS = 20, 8
_RESULTS = ["Wins", "Draws", "Losses", "Score"]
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
    game = load_game(match.settings.game or DEFAULT_GAME)
    order = sides_in_order(game.name)
    console.print(_both_players(match, order) if game.has_draws else _first_player(match, order))
    if game.has_draws:
        endings = ", ".join(f"{ending} {count:,}" for ending, count in match.endings.items())
        console.print(f"Endings: {endings}.")
    if match.openings:
        _print_openings(console, match, game.with_rules(), order)
    if match.handicap:
        console.print("\nElo and the verdict are of games at this handicap, and not of even games.")
    else:
        console.print(f"\nPairs with 0, ½, 1, 1½ and 2 points: {', '.join(map(str, match.pairs))}.")
    console.print(
        f"Logistic Elo {match.elo:+z,.0f}, 95% interval {interval(match.low, match.high)}. "
        f"Likelihood of superiority {match.los:.1%}."
    )
    if game.has_draws and match.normalised_elo is not None and match.normalised_se:
        error = Z95 * match.normalised_se
        console.print(f"Normalised Elo {match.normalised_elo:+z,.0f} ± {error:,.0f}.")
    if match.llr_bounds:
        lower, upper = match.llr_bounds
        console.print(
            f"Log-likelihood ratio {match.llr:.2f}, with bounds {lower:.2f} and {upper:.2f}."
        )
    topic = "Verdict at this handicap" if match.handicap else "Verdict"
    console.print(plain(f"{topic}: {_VERDICTS[match.verdict].format(a=match.a)}", "bold"))
    print_costs(console, pl.DataFrame(match.costs, {"name": pl.String} | PLAYER_COSTS))
    print_warnings(console, match.warnings)


def _first_player(match: Match, order: tuple[int, int]) -> Table:
    table = make_table([""], _RESULTS)
    rows = _rows(match.as_black, match.as_white, order)
    for row in rows[:1] if match.handicap else rows:
        table.add_row(*row)
    return table


def _both_players(match: Match, order: tuple[int, int]) -> Table:
    table = make_table(["Player", ""], _RESULTS)
    of_b = Wdl(*match.as_white[::-1]), Wdl(*match.as_black[::-1])
    for name, records in ((match.a, (match.as_black, match.as_white)), (match.b, of_b)):
        for index, row in enumerate(_rows(*records, order)):
            table.add_row(plain("" if index else name), *row)
    return table


def _rows(as_black: Wdl, as_white: Wdl, order: tuple[int, int]) -> list[tuple[str, ...]]:
    in_all = Wdl(*map(sum, zip(as_black, as_white, strict=True)))
    records = [(COLOUR_TITLES[side], (as_black, as_white)[side]) for side in order]
    records.append(("In all", in_all))
    return [
        (title, *map(number, it), f"{(it.wins + it.draws / 2) / sum(it):.1%}" if sum(it) else "")
        for title, it in records
    ]


def _print_openings(console: Console, match: Match, game: Game, order: tuple[int, int]) -> None:
    table = make_table(["Opening"], [*(f"{COLOUR_TITLES[it]}: W/D/L" for it in order), "Score"])
    for played in match.openings[:_OPENINGS]:
        sides = [(played.as_black, played.as_white)[side] for side in order]
        score = sum(side.wins + side.draws / 2 for side in sides) / sum(map(sum, sides))
        opening = readable_opening(played.opening, game)
        table.add_row(opening, *("/".join(map(str, side)) for side in sides), f"{score:.1%}")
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

"""The warnings that are printed under a table of ratings."""

import math
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import polars as pl

from goleague.analysis.formatting import counted, some_of
from goleague.league.io.result_set import ResultSet
from goleague.ratings.tiers import WIDEST_ELO
from goleague.ratings.units import Z95

_REPEATS_WORTH_A_WARNING = 0.02
_MOST = 3  # At most this many gaps, regressions, forgetting pairs and cycles are reported.
_VISITS_FACTOR = 8  # This many times the visits are worth a few hundred Elo.
_FIRST_ROLLOUT, _MOST_VISITS = 20, 20_000


def repeat_warnings(repeated: int, varied: int, games: int) -> Iterator[str]:
    if repeated > _REPEATS_WORTH_A_WARNING * games:
        yield f"{repeated:,} of {games:,} games repeat an earlier one, and add no evidence."
    if varied:
        yield (
            f"{varied:,} of {games:,} games start from varied openings of our own, because their "
            "players repeated their games or twice left the winner in doubt."
        )


def handicap_warnings(handicaps: Sequence[str]) -> Iterator[str]:
    if handicaps:
        yield (
            f"These games start from a handicap ({some_of(handicaps)}), which each player gives "
            "in turn. That narrows every gap, so this Elo is not that of even games. Compare the "
            "results by colour: White gives the handicap."
        )


def unscored_warnings(unscored: int) -> Iterator[str]:
    if unscored:
        yield (
            f"{counted(unscored, 'game')} ended with the winner in doubt, and did not count. "
            "`league games` gives the causes, and a strong --referee settles more."
        )


def fault_warnings(faults: Sequence[tuple[str, str, int, str]]) -> Iterator[str]:
    for name, ending, count, cause in faults:
        verb = "voided" if ending == "void" else "forfeited"
        yield f"{name} {verb} {count:,} of its games. The last time, {cause}"


def link_warnings(players: pl.DataFrame, groups: pl.DataFrame) -> Iterator[str]:
    played = players.filter(pl.col("games") > 0)
    groups = groups.join(played, "group", "semi")
    if (count := groups["reference"].count()) > 1:
        yield f"The results do not link these {count} groups. Ratings compare only within a group."
    if names := some_of(played.filter(pl.col("elo").is_null())["name"].to_list()):
        yield f"Without a prior there is no finite rating for {names}. Use --prior firth."
    open_ended = pl.col("elo").is_not_null() & (pl.col("low").is_null() | pl.col("high").is_null())
    if names := some_of(played.filter(open_ended)["name"].to_list()):
        yield f"Only clean sweeps link {names} to the reference, so those ratings are bounds."
    if (groups["black_advantage"].abs() > WIDEST_ELO).any():
        yield (
            "One colour wins nearly every game, so the games say little about the players. Start "
            "a league with fairer rules, such as Go's --komi, or with a fairer --book."
        )


def gap_warnings(gaps: Sequence[tuple[str, str]], source: ResultSet) -> Iterator[str]:
    for stronger, weaker in gaps[:_MOST]:
        yield (
            f"The gap from {weaker} up to {stronger} is too wide to measure well. To bridge it, "
            f"add {suggest_baseline(stronger, weaker, source.descriptions)}."
        )


def regression_warnings(regressions: pl.DataFrame) -> Iterator[str]:
    falls = regressions.sort("drop", descending=True).partition_by("peak", maintain_order=True)
    for fall in falls[:_MOST]:
        name, peak, drop, error = fall.row(0)
        others = some_of(fall["name"].to_list()[1:])
        yield (
            f"Regression: {name} is {drop:,.0f} ± {Z95 * error:,.0f} Elo below the earlier {peak}."
            + f" Also below it: {others}." * bool(others)
        )
    if len(falls) > _MOST:
        yield f"There are regressions from {len(falls) - _MOST:,} more peaks. --json lists all."


def forgetting_warnings(forgetting: pl.DataFrame) -> Iterator[str]:
    for name, opponent, games, score, _ in forgetting.head(_MOST).iter_rows():
        yield (
            f"Forgetting: {name} scores {score:.0%} in {games:,} games against the earlier "
            f"{opponent}."
        )
    if len(forgetting) > _MOST:
        yield f"There is forgetting in {len(forgetting) - _MOST:,} more pairs. --json lists all."


def cycle_warnings(cycles: Sequence[tuple[Sequence[str], bool]]) -> Iterator[str]:
    for names, has_even_colours in cycles[:_MOST]:
        yield (
            f"A cycle: {' beats '.join([*names, names[0]])}, each significantly. One number each "
            "cannot describe them: see `league rate` with --cross-table and --nash."
            + " Their colours were uneven, which may explain it."
            * (not has_even_colours)
        )


def suggest_baseline(
    stronger: str, weaker: str, descriptions: Mapping[str, Mapping[str, Any]]
) -> str:
    """Name a player whose strength may lie between these two, in words that follow "add"."""
    present = {
        (_family(description), _visits(description)) for description in descriptions.values()
    }
    for family, visits in _candidate_baselines(
        descriptions.get(stronger, {}), descriptions.get(weaker, {})
    ):
        if family and 1 <= visits <= _MOST_VISITS and (family, visits) not in present:
            return f"--baseline {shlex.quote(f'{family}@visits={visits}')} to your baselines"
    return "a player of a strength in between"


def _candidate_baselines(
    stronger: Mapping[str, Any], weaker: Mapping[str, Any]
) -> Iterator[tuple[str | None, int]]:
    """Yield a player and its visits for each way to bridge the gap, the likeliest first."""
    if _family(stronger) == _family(weaker):
        yield _family(weaker), round(math.sqrt(_visits(stronger) * _visits(weaker)))
    if weaker.get("kind") == "random":
        yield "rollout", _FIRST_ROLLOUT
    if weaker.get("kind") == "rollout":
        yield "rollout", _visits(weaker) * _VISITS_FACTOR
    yield _family(stronger), math.ceil(_visits(stronger) / _VISITS_FACTOR)
    yield _family(weaker), _visits(weaker) * _VISITS_FACTOR


def _family(description: Mapping[str, Any]) -> str | None:
    """Return what to write before `@visits`, for a player that has visits."""
    if "mix" in description:
        return None
    return {"network": description.get("path"), "rollout": "rollout"}.get(
        description.get("kind", "")
    )


def _visits(description: Mapping[str, Any]) -> int:
    return int(description.get("search", {}).get("visits", 0))

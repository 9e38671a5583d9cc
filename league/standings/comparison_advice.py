"""Say whether more games or more seeds would sharpen a comparison."""

from collections.abc import Mapping

from goleague.analysis.formatting import some_of
from goleague.league.standings.method_runs import MethodRuns
from goleague.ratings.seeds import SeedEstimate


def advise(
    estimates: Mapping[tuple[str, ...], SeedEstimate], methods: MethodRuns
) -> tuple[str, str]:
    """Return `games` or `seeds`, and the reason. `estimates` are by the methods that they span."""
    if lone := [name for name, runs in methods.runs.items() if len(runs) == 1]:
        return "seeds", (
            f"With one seed of {some_of(lone)}, the question cannot be answered: a lucky run looks "
            "like a better method, however many games are played. Train at least three seeds of "
            "each method. If these folders are seeds already, name their method with --group."
        )
    names, widest = max(estimates.items(), key=lambda item: item[1].error or 0)
    errors = {"games": widest.with_more(games=2).error, "seeds": widest.with_more(seeds=2).error}
    more, other = sorted(errors, key=lambda kind: errors[kind] or 0)
    if len(names) == 1:
        return more, (
            f"All runs are seeds of one method, {names[0]}, so there is no difference to test. If "
            "they are of several, name their methods with --group."
        )
    first, second = (_forecast(errors[kind], widest.error) for kind in (more, other))
    return more, (
        f"More {more} would help most. {' against '.join(names)} is known to "
        f"±{widest.error:,.0f} Elo, and the games alone leave ±{widest.games_error:,.0f}. Expect "
        f"{first} from twice the {more}, and {second} from twice the {other}."
    )


def _forecast(error: float | None, present: float | None) -> str:
    """An interval may be expected to widen, if its few runs have agreed by chance."""
    is_gain = error is not None and present is not None and error < present
    return f"about ±{error:,.0f}" if is_gain else "no narrower interval"

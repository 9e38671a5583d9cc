"""The line-ups of one `league run`: the first, and a new one whenever a watched pool changes."""

from itertools import compress

from goleague.league.casting import open_book
from goleague.league.choices import announce_stop, with_budgets, with_search, with_stop
from goleague.league.lineup import Lineup, announce, line_up, warn_of_other_rules
from goleague.league.recollection import to_remember
from goleague.league.roster import (
    Entrant,
    baseline_texts,
    from_notation,
    require_challengers,
    without_twins,
)
from goleague.league.settings import Settings
from goleague.league.venue import Venue
from goleague.league.watch import News
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.go.rules import Rules


class Season:
    """Makes the remaining choices, says them, and has the league remember them."""

    def __init__(
        self, asked: Settings, rules: Rules, checkpoints: list[Entrant], venue: Venue
    ) -> None:
        self._rules, self._venue, store, observer = rules, venue, venue.store, venue.observer
        self._twins: dict[str, str] = {}
        self._book = open_book(asked, rules, venue.crew, observer)
        baselines = from_notation(baseline_texts(asked), asked, rules)
        self._baselines = venue.rehearse(baselines, rules, asked.float32)
        ready = [*checkpoints, *self._baselines]
        budget = venue.budget(ready, rules)
        _require_enough(ready, asked)
        self.settings = with_search(asked, ready, budget)
        entrants = self._distinct(checkpoints)
        _require_enough(entrants, asked)
        require_challengers(asked, entrants)
        self.settings = with_stop(self.settings, entrants, budget, store)

        store.remember(to_remember(self.settings, rules))
        store.dismiss_untried(but=[entrant.identity for entrant in entrants])
        self.opening_lineup = lineup = self._enter(entrants)
        self._present = set(lineup.ids)
        announce(lineup, observer)
        observer.choice("Schedule", f"{lineup.schedule}, seed {lineup.seed}")
        announce_stop(self.settings, not (asked.games or asked.precision), store.counted, observer)
        self._warn_of_unrated(lineup)

    def admit(self, news: News) -> Lineup:
        self._venue.hold_back(news.faults)
        lineup = self._enter(self._distinct(news.ready))
        joining = list(compress(lineup.line, (id_ not in self._present for id_ in lineup.ids)))
        for entrant in joining:
            self._venue.observer.note(f"{entrant.name} joins.")
        warn_of_other_rules(joining, self._rules, self._venue.observer)
        self._present |= set(lineup.ids)
        return lineup

    def _distinct(self, checkpoints: list[Entrant]) -> list[Entrant]:
        everyone = with_budgets([*checkpoints, *self._baselines], self.settings)
        entrants, twins = without_twins(everyone)
        for name, original in sorted(twins.items() - self._twins.items()):
            self._venue.observer.note(
                f"{name} is the same player as {original}, and plays under that name."
            )
        self._twins = twins
        return entrants

    def _enter(self, entrants: list[Entrant]) -> Lineup:
        lineup = line_up(entrants, self.settings, self._rules, self._book, self._venue.store)
        self._venue.store.remember({"focus": list(compress(lineup.ids, lineup.focus))})
        return lineup

    def _warn_of_unrated(self, lineup: Lineup) -> None:
        store = self._venue.store
        if lineup.games and lineup.games <= store.counted:
            rated = {player.identity for player in store.players() if player.games}
            if unrated := [e.name for e in lineup.line if e.identity not in rated]:
                self._venue.observer.warn(
                    f"The league has its {lineup.games:,} games, but none of "
                    f"{', '.join(unrated[:5])}. To rate every player, give more --games, or "
                    "--precision in its place."
                )


def _require_enough(entrants: list[Entrant], settings: Settings) -> None:
    if len(entrants) < 2 and not settings.watch:
        raise LeagueError(
            f"A league needs two different players, and {len(entrants)} can play. Add checkpoints "
            "to the pool, or a --baseline such as random."
        )

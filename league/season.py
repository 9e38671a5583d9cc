"""The line-ups of one `league run`: the first, and a new one whenever a watched pool changes."""

from dataclasses import replace
from itertools import compress

from goleague.league.casting import open_book
from goleague.league.choices import announce_stop, with_budgets, with_search, with_stop
from goleague.league.lineup import Lineup, announce, line_up, warn_of_other_rules
from goleague.league.recognition import complete_identities, recognised
from goleague.league.recollection import to_remember
from goleague.league.roster import (
    Entrant,
    baseline_texts,
    from_notation,
    require_challengers,
    without_twins,
)
from goleague.league.settings import Settings
from goleague.league.superseding import supersede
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
        self._baselines = venue.rehearse(baselines, rules, asked)
        self._referee = venue.referee(rules, asked)
        ready = [*checkpoints, *self._baselines]
        budget = venue.budget(ready, rules)
        _require_enough(ready, asked)
        self.settings = with_search(asked, ready, budget)
        everyone = self._with_baselines(checkpoints)
        _require_enough(entrants := without_twins(everyone)[0], asked)
        require_challengers(asked, entrants)

        entrants = self._distinct(everyone)
        identities = [entrant.identity for entrant in entrants]
        self._set_apart = store.games_of_superseded(but=identities)
        counted = store.counted - self._set_apart
        self.settings = with_stop(self.settings, entrants, budget, store, counted)
        store.remember(to_remember(self.settings, rules))
        store.dismiss_untried(but=identities)
        self.opening_lineup = lineup = self._enter(entrants)
        self._present = set(lineup.ids)
        announce(lineup, observer)
        observer.choice("Schedule", f"{lineup.schedule}, seed {lineup.seed}")
        announce_stop(self.settings, not (asked.games or asked.precision), counted, observer)
        self._warn_of_unrated(lineup)

    def admit(self, news: News) -> Lineup:
        self._venue.hold_back(news.faults)
        for note in news.notes:
            self._venue.observer.note(note)
        ready = recognised(news.ready, self._venue.store)
        complete_identities(
            ready, self._venue.store, played_so=lambda *_: False
        )  # No worker is free.
        lineup = self._enter(self._distinct(self._with_baselines(ready)))
        joining = list(compress(lineup.line, (id_ not in self._present for id_ in lineup.ids)))
        for entrant in joining:
            self._venue.observer.note(f"{entrant.name} joins.")
        warn_of_other_rules(joining, self._rules, self._venue.observer)
        self._present |= set(lineup.ids)
        return lineup

    def _with_baselines(self, checkpoints: list[Entrant]) -> list[Entrant]:
        return with_budgets([*checkpoints, *self._baselines], self.settings)

    def _distinct(self, everyone: list[Entrant]) -> list[Entrant]:
        """One for each identity. Whom they replace is set apart."""
        observer = self._venue.observer
        entrants, twins = without_twins(supersede(everyone, self._venue.store, observer))
        for name, original in sorted(twins.items() - self._twins.items()):
            observer.note(f"{name} is the same player as {original}, and plays under that name.")
        self._twins = twins
        return entrants

    def _enter(self, entrants: list[Entrant]) -> Lineup:
        games, store = self.settings.games, self._venue.store
        lineup = line_up(entrants, self.settings, self._rules, self._book, store, self._referee)
        lineup = replace(lineup, games=games and games + self._set_apart, set_apart=self._set_apart)
        store.remember({"focus": list(compress(lineup.ids, lineup.focus))})
        return lineup

    def _warn_of_unrated(self, lineup: Lineup) -> None:
        store = self._venue.store
        if lineup.games and lineup.games <= store.counted:
            rated = {player.identity for player in store.players() if player.games}
            if unrated := [e.name for e in lineup.line if e.identity not in rated]:
                self._venue.observer.warn(
                    f"The league has its {self.settings.games:,} games, but none of "
                    f"{', '.join(unrated[:5])}. To rate every player, give more --games, or "
                    "--precision in its place."
                )


def _require_enough(entrants: list[Entrant], settings: Settings) -> None:
    if len(entrants) < 2 and not settings.watch:
        raise LeagueError(
            f"A league needs two different players, and {len(entrants)} can play. Add checkpoints "
            "to the pool, or a --baseline such as random."
        )

"""The line-ups of one `league run`: the first, and a new one whenever a watched pool changes."""

import random
from dataclasses import replace
from itertools import compress

from goleague.league.config import Settings
from goleague.league.players.participant import (
    Participant,
    baseline_texts,
    from_notation,
    require_challengers,
    without_duplicates,
)
from goleague.league.players.participant_list import (
    ParticipantList,
    announce,
    enter,
    warn_of_other_rules,
)
from goleague.league.players.pool_watcher import PoolUpdate
from goleague.league.players.recognition import complete_identities, recognised
from goleague.league.players.superseding import supersede
from goleague.league.scheduling.league_dispatcher import GameSetup
from goleague.league.tournament.defaults import announce_stop, with_budgets, with_search, with_stop
from goleague.league.tournament.player_checks import open_book
from goleague.league.tournament.stored_settings import to_remember
from goleague.league.tournament.tournament import Tournament
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go


class PoolRun:
    """Makes the remaining choices, says them, and has the league remember them."""

    def __init__(
        self, asked: Settings, rules: Go, checkpoints: list[Participant], tournament: Tournament
    ) -> None:
        self._rules, self._tournament, store, listener = (
            rules,
            tournament,
            tournament.store,
            tournament.listener,
        )
        self._twins: dict[str, str] = {}
        self._book = open_book(asked, rules, tournament.crew, listener)
        baselines = from_notation(baseline_texts(asked), asked, rules)
        self._baselines = tournament.rehearse(baselines, rules, asked)
        self._referee = tournament.referee(rules, asked)
        ready = [*checkpoints, *self._baselines]
        budget = tournament.budget(ready, rules)
        _require_enough(ready, asked)
        self.settings = with_search(asked, ready, budget)
        everyone = self._with_baselines(checkpoints)
        _require_enough(participants := without_duplicates(everyone)[0], asked)
        require_challengers(asked, participants)

        participants = self._distinct(everyone)
        identities = [participant.identity for participant in participants]
        self.set_apart = store.games_of_superseded(but=identities)
        counted = store.counted - self.set_apart
        self.settings = with_stop(self.settings, participants, budget, store, counted)
        store.remember(to_remember(self.settings, rules))
        store.dismiss_untried(but=identities)
        self.opening_lineup = lineup = self._enter(participants)
        self._present = set(lineup.ids)
        announce(lineup, rules, listener)
        seed = self.settings.seed or 0
        book = random.Random(seed).sample(self._book, len(self._book))
        self.setup = GameSetup(rules, seed, book, self._referee)
        schedule = asked.schedule or ("gauntlet" if asked.challenger else "adaptive")
        listener.choice("Schedule", f"{schedule}, seed {seed}")
        announce_stop(self.settings, not (asked.games or asked.precision), counted, listener)
        self._warn_of_unrated(lineup)

    def admit(self, news: PoolUpdate) -> ParticipantList:
        self._tournament.hold_back(news.faults)
        for note in news.notes:
            self._tournament.listener.note(note)
        ready = recognised(news.ready, self._tournament.store)
        complete_identities(
            ready, self._tournament.store, played_so=lambda *_: False
        )  # No worker is free.
        lineup = self._enter(self._distinct(self._with_baselines(ready)))
        joining = list(compress(lineup.members, (id_ not in self._present for id_ in lineup.ids)))
        for participant in joining:
            self._tournament.listener.note(f"{participant.name} joins.")
        warn_of_other_rules(joining, self._rules, self._tournament.listener)
        self._present |= set(lineup.ids)
        return lineup

    def _with_baselines(self, checkpoints: list[Participant]) -> list[Participant]:
        return with_budgets([*checkpoints, *self._baselines], self.settings)

    def _distinct(self, everyone: list[Participant]) -> list[Participant]:
        """One for each identity. Whom they replace is set apart."""
        listener = self._tournament.listener
        participants, twins = without_duplicates(
            supersede(everyone, self._tournament.store, listener)
        )
        for name, original in sorted(twins.items() - self._twins.items()):
            listener.note(f"{name} is the same player as {original}, and plays under that name.")
        self._twins = twins
        return participants

    def _enter(self, participants: list[Participant]) -> ParticipantList:
        named, store = self.settings.challenger or (), self._tournament.store
        lineup = enter([replace(p, is_challenger=p.name in named) for p in participants], store)
        store.remember({"focus": list(compress(lineup.ids, lineup.focus))})
        return lineup

    def _warn_of_unrated(self, lineup: ParticipantList) -> None:
        store = self._tournament.store
        if self.settings.games and self.settings.games + self.set_apart <= store.counted:
            rated = {player.identity for player in store.players() if player.games}
            if unrated := [e.name for e in lineup.members if e.identity not in rated]:
                self._tournament.listener.warn(
                    f"The league has its {self.settings.games:,} games, but none of "
                    f"{', '.join(unrated[:5])}. To rate every player, give more --games, or "
                    "--precision in its place."
                )


def _require_enough(participants: list[Participant], settings: Settings) -> None:
    if len(participants) < 2 and not settings.watch:
        raise LeagueError(
            f"A league needs two different players, and {len(participants)} can play. "
            "Add checkpoints "
            "to the pool, or a --baseline such as random."
        )

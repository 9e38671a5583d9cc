"""Rate the checkpoints of one run as they arrive, in a tournament that stays open."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import replace
from itertools import islice
from pathlib import Path
from queue import SimpleQueue

import polars as pl

from goleague.league.config import DEFAULT_PRECISION, MATCH_VISITS, StopRule, league_folder
from goleague.league.display.tensorboard_log import ELO_TAGS, TensorBoardLog
from goleague.league.io.result_set import from_league
from goleague.league.players.participant import Participant, from_pool
from goleague.league.players.participant_list import ParticipantList
from goleague.league.players.pool import Checkpoint, Pool, pool_of_one
from goleague.league.players.superseding_rules import as_superseded
from goleague.league.progress import ProgressListener
from goleague.league.scheduling.adaptive import AdaptiveScheduler
from goleague.league.standings.standings import fit_source
from goleague.league.store.writer import Writer
from goleague.league.tournament.evaluator.messages import (
    RatingJob,
    RatingUpdate,
    StepRating,
    Submission,
)
from goleague.league.tournament.evaluator.snapshot_folder import is_replaced
from goleague.league.tournament.game_loop import GameLoop
from goleague.league.tournament.requested_players import RequestedPlayers, chosen_baselines
from goleague.league.tournament.tournament import Tournament
from goleague.ratings import RatingError
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.networks.live_modules import current_skeletons

_STEPS_AT_ONCE = 16
_DEFAULT_GAMES = 200  # Across a wide gap, the default precision would take many more.
_FEWEST_GAMES = 16  # A step gets this many games even while newer ones wait.
_MOST_GAMES_UNINTERRUPTED = 64  # After this many for each worker, the rater looks for newer steps.
_RECENT_OPPONENTS = 8


def opponents(steps: Sequence[int]) -> list[int]:
    """Keep the first step, the latest ones, and ever fewer of those between.

    One that is dropped is never needed again, so a long run loads each network once.
    """
    return [
        step
        for place, step in enumerate(steps)
        if not place or len(steps) - place <= _RECENT_OPPONENTS * (place & -place)
    ]


class Rater:
    """Plays the new steps until the precision is met, or more briefly if newer ones are waiting."""

    def __init__(
        self, job: RatingJob, inbox: SimpleQueue[list[Submission]], listener: ProgressListener
    ) -> None:
        asked = job.settings
        is_timed = asked.seconds or asked.tc or asked.byoyomi
        self._settings = replace(
            asked,
            watch=True,  # The first step may have no opponent.
            games=None,
            visits=asked.visits or (None if is_timed else MATCH_VISITS),
            workers=asked.workers or (None if asked.ray else 1),
            device="cpu" if asked.device == "auto" and not asked.ray else asked.device,
        )
        self._precision = asked.precision or (None if asked.games else DEFAULT_PRECISION)
        self._games_a_step = asked.games or (math.inf if asked.precision else _DEFAULT_GAMES)
        self._job, self._inbox, self._listener = job, inbox, listener
        self._league = league_folder(asked)
        self._waiting: list[Submission] = []
        self._taken: dict[int, Submission] = {}
        self._ready: dict[int, Participant | None] = {}
        """The steps that have been checked. One that cannot play has None."""
        self._stop = StopRule()

    def updates(self) -> Iterator[RatingUpdate]:
        """Yield the ratings after each batch of steps. This never ends."""
        with ExitStack() as stack:
            steps = self._next_steps()
            tournament = stack.enter_context(self._open(steps))
            self._ready = dict.fromkeys(self._playing(steps)) | _by_step(tournament.players)
            loop = tournament.game_loop(
                tournament.participants,
                lambda participants, history, concurrency: AdaptiveScheduler(
                    participants, history, concurrency, self._stop, tournament.config.game
                ),
            )
            while True:
                self._supersede_replaced(tournament.store)
                participants = tournament.add_players(self._checked(steps, tournament))
                ratings = self._play(steps, participants, loop, tournament)
                self._write_tensorboard(ratings)
                yield RatingUpdate(steps, ratings)
                steps = self._next_steps()

    def _next_steps(self) -> list[int]:
        """Wait for a submission, and take it with those behind it."""
        while not self._waiting or not self._inbox.empty():
            self._waiting += self._inbox.get()
        new = islice((it.step for it in self._waiting if not it.is_reported), _STEPS_AT_ONCE)
        steps = list(new) or [self._waiting[-1].step]
        self._taken |= {it.step: it for it in self._waiting if it.step <= steps[-1]}
        self._waiting = [it for it in self._waiting if it.step > steps[-1]]
        return steps

    def _playing(self, steps: Sequence[int]) -> list[int]:
        return sorted({*opponents(list(self._taken)), *steps})

    def _open(self, steps: Sequence[int]) -> AbstractContextManager[Tournament]:
        settings = self._settings
        pool = Pool(self._checkpoints(self._playing(steps)), {})
        chosen = chosen_baselines(settings)
        baselines = ["random"] if chosen is None else chosen
        players = RequestedPlayers(pool=pool, baselines=baselines)
        return Tournament.open(settings, players, self._listener, self._league)

    def _checkpoints(self, steps: Sequence[int]) -> list[Checkpoint]:
        """Hash the files of these steps, and make their code known to the settings' loader."""
        checkpoints, skeletons = [], list(self._job.skeletons)
        for submission in map(self._taken.__getitem__, steps):
            if not submission.path.exists():
                self._listener.warn(f"{submission.path} is gone, and plays no more games.")
                continue
            for found in pool_of_one(submission.path).checkpoints:
                checkpoints.append(replace(found, time=replace(found.time, steps=submission.step)))
            if submission.skeleton:
                skeletons.append((submission.path.name, submission.skeleton))
        current_skeletons.set(tuple(skeletons))
        return checkpoints

    def _checked(self, steps: Sequence[int], tournament: Tournament) -> list[Participant]:
        """Return the steps and their opponents, without any that cannot play."""
        playing, checker = self._playing(steps), tournament.checker
        new = [step for step in playing if step not in self._ready]
        checkpoints = self._checkpoints(new)
        loader = self._settings.checkpoint_loader
        passed = checker.those_who_can_play(
            from_pool(
                checkpoints, replace(tournament.config.player_defaults, loader=loader), checker.game
            ),
            lambda name, cause: self._listener.warn(f"{name} is left out: {cause}"),
        )
        checker.require_conventions(passed)
        self._ready |= dict.fromkeys(new) | _by_step(passed)
        return [participant for step in playing if (participant := self._ready[step])]

    def _supersede_replaced(self, store: Writer) -> None:
        pool = Path(self._settings.pool or "")
        rows = (row for row in store.rows_of_players() if row["role"] == "checkpoint")
        store.change_players(
            {
                row["id"]: as_superseded(row)
                for row in rows
                if is_replaced(pool, json.loads(row["identity"]).get("weights", ""))
            }
        )

    def _play(
        self,
        steps: Sequence[int],
        participants: ParticipantList,
        loop: GameLoop,
        tournament: Tournament,
    ) -> list[StepRating]:
        """Play in stretches, between which no game is in play, and return all the ratings."""
        store, members = tournament.store, _by_step(participants.members)
        wanted, before = members.keys() & set(steps), store.counted
        newcomers = len(wanted | self._without_games(members, store))
        most = self._games_a_step * newcomers
        if len(members) < 2:  # The first step is the zero, so its rating needs no precision.
            most = min(most, _FEWEST_GAMES)
        games = min(most, _FEWEST_GAMES * newcomers)
        while True:
            counted = store.counted
            self._stop = StopRule(counted + 2 * math.ceil(games / 2), self._precision)
            loop.change(participants)
            if games:
                loop.run()
            played = store.counted - before
            is_idle = store.counted == counted
            if is_idle or played >= most or self._waiting or not self._inbox.empty():
                ratings = self._ratings(members, steps[-1])
                if is_idle or wanted <= {rating.step for rating in ratings}:
                    return ratings
            longest = _MOST_GAMES_UNINTERRUPTED * len(tournament.workers)
            games = max(2, min(played, most - played, longest))

    def _without_games(self, members: dict[int, Participant], store: Writer) -> set[int]:
        """Return the reported steps that are new players, as after a restart with other visits."""
        played = {player.identity for player in store.players() if player.games}
        new = (step for step, member in members.items() if member.identity not in played)
        return {step for step in new if self._taken[step].is_reported}

    def _ratings(self, members: dict[int, Participant], last: int) -> list[StepRating]:
        """Return the steps up to the `last` that games link to the first of these members."""
        source, first = from_league(self._league, with_costs=False), min(members, default=None)
        if first is None:
            return []
        name = members[first].name
        if not source.games:
            return [] if self._job.anchor else [StepRating(first, 0.0, 0.0, 0.0, 0)]
        played = {*source.results["black"], *source.results["white"]}
        run = [it for names in source.runs if name in names for it in names if it in played]
        try:
            anchor = self._job.anchor or dict.fromkeys(run[:1], 0.0) or None
            fit = fit_source(source, anchor=anchor)[0].players
        except RatingError as error:
            raise LeagueError(str(error)) from error
        assert source.players is not None
        rows = (
            fit.join(source.players.select("name", step="steps"), "name")
            .filter(pl.col("group") == pl.col("group").filter(name=name).first())
            .filter(pl.col("name").is_in(run), pl.col("step") <= last)
        )
        columns = "step", "elo", "low", "high", "games"
        return [StepRating(*row) for row in rows.sort("step").select(columns).rows()]

    def _write_tensorboard(self, ratings: Sequence[StepRating]) -> None:
        if self._settings.tensorboard and ratings:
            log = TensorBoardLog(self._settings.tensorboard, "elo", self._job.name, self._league)
            log.write({"": pl.DataFrame(ratings).rename(ELO_TAGS).drop("games")})


def _by_step(participants: Sequence[Participant]) -> dict[int, Participant]:
    return {it.checkpoint.time.steps or 0: it for it in participants if it.checkpoint}

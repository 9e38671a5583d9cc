"""A player that fails on some nodes of a cluster. The results are drawn at random."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from goleague.league import games
from goleague.league.bench.coordinator import SimulatedWorkers
from goleague.league.bench.simulation import simulated_pool
from goleague.league.config import StopRule
from goleague.league.players.participant_list import enter
from goleague.league.progress import ProgressListener
from goleague.league.store.writer import write_league
from goleague.league.tournament.tournament import Tournament
from goleague.league.tournament.tournament_config import TournamentConfig
from goleague.league.workers.messages import Answer, WorkerExited, WorkerReport
from goleague.league.workers.workers import WorkerConfig
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.games.go.game import Go

POOL = simulated_pool(4)


class Nodes(SimulatedWorkers):
    """Nodes of one worker each. `faults` has, by node, the indices of the players that fail."""

    def __init__(self, faults, leaver=None):
        super().__init__(np.zeros(len(POOL)), np.random.default_rng(0), ProgressListener())
        self._faults, self._leaver, self._polls = faults, leaver, 0

    def node_of(self, worker):
        return f"node {worker}"

    def _poll(self, timeout):
        self._polls += 1
        if self._leaver is not None and self._polls == 20:
            del self._queues[self._leaver]
            yield self._leaver, WorkerExited("left", has_crashed=False)
        for worker, message in super()._poll(timeout):
            if isinstance(message, WorkerReport):
                message = replace(
                    message, results=[self._voided(worker, r) for r in message.results]
                )
            yield worker, message

    def _voided(self, worker, result):
        request = self._in_play[worker][result.id]
        failing = [POOL[index].player for index in self._faults.get(worker, ())]
        for side, player in enumerate((request.black, request.white)):
            if player in failing:
                return replace(result, winner=None, ending="void", at_fault=side, cause="No.")
        return result


def play_on(workers, schedule="round-robin", total=3000):
    config = TournamentConfig(game=Go(9, 7), seed=0, stop=StopRule(total), schedule=schedule)
    with write_league(Path("out")) as store:
        workers.start(WorkerConfig(workers=2))
        loop = Tournament(config, store, workers, ProgressListener()).play(enter(POOL, store))
    played = games("out").drop_nulls("winner")
    assert len(played) == total
    counts = dict(pl.concat([played["black"], played["white"]]).value_counts().iter_rows())
    return list(loop.retired), [counts.get(participant.name, 0) for participant in POOL]


@pytest.mark.parametrize("schedule", ["round-robin", "adaptive"])
@pytest.mark.parametrize("faults", [{0: [1]}, {1: [0, 1, 2, 3]}])
def test_it_gets_its_full_share_of_games_on_the_others(faults, schedule):
    retired, counts = play_on(Nodes(faults), schedule)
    assert retired == []
    assert counts == pytest.approx([1500] * 4, rel=0 if schedule == "round-robin" else 0.2)


def test_it_is_retired_once_it_has_failed_on_every_node():
    assert play_on(Nodes({0: [1], 1: [1]})) == ([POOL[1].name], [2000, 0, 2000, 2000])


def test_it_is_retired_when_its_last_sound_node_leaves():
    assert play_on(Nodes({0: [1]}, leaver=1), total=20_000)[0] == [POOL[1].name]


def test_of_two_who_have_no_node_in_common_one_plays_on():
    assert len(play_on(Nodes({0: [1], 1: [2]}))[0]) == 1


class Answering(Nodes):
    """A request to these workers is a list of what each node answers."""

    def __init__(self):
        super().__init__({})
        self.start(WorkerConfig(workers=3))
        self._answers = []

    def _send(self, worker, request):
        self._answers.append((worker, Answer(request[worker])))

    def _poll(self, timeout):
        return [self._answers.pop(0)] if hasattr(self, "_answers") else super()._poll(timeout)


def test_a_player_is_tried_on_each_node_before_it_is_left_out():
    no = PlayerError("No.")
    requests = [[no, no, 1], [no, no, no], [LeagueError("Full."), 2, no]]
    assert dict(Answering().map(requests)) == {0: 1, 1: no, 2: 2}
    with pytest.raises(LeagueError, match="Full"):
        list(Answering().map([[no, LeagueError("Full."), no]]))


def test_a_request_that_every_node_leaves_with_is_given_up_although_new_nodes_keep_coming():
    class Replaced(Answering):
        def _send(self, worker, request):
            self._answers.append((worker, WorkerExited("left", has_crashed=False)))
            self.hardware[max(self.hardware) + 1] = self.hardware[worker]

    ((_, answer),) = Replaced().map([()])
    assert str(answer) == "the process that tried it left."

"""Choose which networks to test for the usual mistakes of a loader, and collect the findings."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from goleague.analysis.formatting import some_of
from goleague.league.players.participant import Participant
from goleague.selfplay.core.diagnosis import Diagnosis
from goleague.selfplay.core.errors import PlayerError

Diagnose: TypeAlias = Callable[[Sequence[Participant]], Sequence[Diagnosis | PlayerError | None]]
"""Tests each network. The answer is None if its game has no such test."""


class CheckpointProblem(NamedTuple):
    """A likely mistake in how one checkpoint is loaded."""

    kind: str
    message: str
    checkpoint: str


class CheckpointScores(NamedTuple):
    """How well one checkpoint predicts. `Diagnosis` explains the fields after the first."""

    checkpoint: str
    policy: float
    value: float | None
    untold: tuple[str, ...]
    heads: str | None


@dataclass(frozen=True)
class Check:
    """The result of `league check`."""

    ok: bool
    """Whether no problem was found. None is found in a network that is too weak to judge."""
    problems: tuple[CheckpointProblem, ...]
    checked: tuple[CheckpointScores, ...]
    warnings: tuple[str, ...]


class ConventionChecker:
    """Judges each run by its most trained checkpoints, until one is strong enough to judge by.

    It remembers what it has tried, so it can be called again whenever a watched pool grows.
    """

    def __init__(self) -> None:
        self._tried_weights: set[Hashable] = set()
        self._judged_runs: set[Hashable] = set()
        self._weak_runs: set[Hashable] = set()
        self._said: set[str] = set()

    def check(self, participants: Sequence[Participant], diagnose: Diagnose) -> Check:
        runs: dict[Hashable, list[Participant]] = defaultdict(list)
        for it in participants:  # A network from outside the pool is a run by itself.
            runs[it.run if it.checkpoint else it.weights].append(it)
        candidates = {run: self._candidates(members) for run, members in runs.items()}
        found: dict[Hashable, tuple[str, Diagnosis]] = {}
        errors = []
        while due := self._next_of_each(candidates):
            for (run, it), answer in zip(due.items(), diagnose([*due.values()]), strict=True):
                if isinstance(answer, PlayerError):
                    errors.append(f"{it.name} cannot be checked: {answer}")
                    continue
                if answer and (run not in found or len(answer.untold) < len(found[run][1].untold)):
                    found[run] = it.name, answer
                if not (answer and answer.untold):
                    self._judged_runs.add(run)
        problems, scores = [], []
        for name, diagnosis in found.values():
            for kind, message in diagnosis.problems:
                problems.append(CheckpointProblem(kind, f"{name}: {message}", name))
            facts = diagnosis.policy, diagnosis.value, diagnosis.untold, diagnosis.heads
            scores.append(CheckpointScores(name, *facts))
        return Check(not problems, tuple(problems), tuple(scores), (*errors, *self._notes(found)))

    def _next_of_each(
        self, candidates: dict[Hashable, Iterator[Participant]]
    ) -> dict[Hashable, Participant]:
        unjudged = (run for run in candidates if run not in self._judged_runs)
        return {run: it for run in unjudged if (it := next(candidates[run], None))}

    def _candidates(self, run: Sequence[Participant]) -> Iterator[Participant]:
        """Yield the last one. It may be weak by accident, so then the one before and the middle."""
        for participant in (run[-1], *run[-2:-1], run[len(run) // 2]):
            if participant.weights not in self._tried_weights:
                self._tried_weights.add(participant.weights)
                yield participant

    def _notes(self, found: dict[Hashable, tuple[str, Diagnosis]]) -> Iterator[str]:
        """Say once that a head is lacking, that a run is too weak to judge, or no longer is."""
        for name, diagnosis in found.values():
            yield from (f"{name} {note}" for note in diagnosis.notes if note not in self._said)
            self._said.update(diagnosis.notes)
        weak = {run: name for run, (name, diagnosis) in found.items() if diagnosis.untold}
        if names := [name for run, name in weak.items() if run not in self._weak_runs]:
            yield (
                f"The check cannot tell yet whether the loading of {some_of(names)} is right. The "
                "predictions are too weak to judge, as they are early in training."
            )
        for run in self._weak_runs & found.keys() - weak.keys():
            yield f"{found[run][0]} is trained enough to be checked, and passes."
        self._weak_runs |= weak.keys()

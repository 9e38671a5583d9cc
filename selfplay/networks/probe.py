"""Find a loader's mistake by trying each usual correction, and seeing if it does much better."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.colours import BLACK
from goleague.selfplay.core.diagnosis import Diagnosis, Problem
from goleague.selfplay.core.errors import InvalidOutputs
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.corrections import Correction, of_range, of_view
from goleague.selfplay.networks.head_names import OUTCOMES, heads_text
from goleague.selfplay.networks.heads import HeadReader
from goleague.selfplay.networks.inference import Backend, Outputs
from goleague.selfplay.networks.network import LOWEST_LOGIT
from goleague.selfplay.networks.skill import Skill
from goleague.selfplay.networks.threads import torch_threads

_BATCH, _REPEATS = 32, 10

_TRAINING_MODE = Problem(
    "training_mode",
    "Its outputs for one position change with the others in the batch, or from call to call. It "
    "was probably traced or exported in training mode, or has batch norm or dropout that eval() "
    "does not reach. Before tracing it, add this line: model.eval()",
)
_SOFTMAX_TWICE = Problem(
    "softmax_twice",
    "Its policy is nearly flat, as it is when softmax is applied to what are probabilities "
    "already. Delete the last line that is like this one: policy = policy.softmax(1)",
)
_POLICY_RANGE = Problem(
    "policy_range",
    "Its policy is nearly flat. Its numbers are from 0 to 1 and add up to more than 1, as after a "
    "sigmoid, so they are read as logits. Add this line: policy = policy.log()",
)


class Attempt(NamedTuple):
    """A correction, and the network's skill when it is applied."""

    correction: Correction
    skill: Skill


class NetworkProbe(ABC):
    """Runs one network on a game's positions with known moves and results."""

    def __init__(self, backend: Backend, game: Game) -> None:
        self.backend, self.game, positions = backend, game, self.positions(game)
        self.inputs = backend.encode(positions, np.zeros(len(positions), np.uint8))
        self.colours = np.where(positions["to_play"] == BLACK, 1, -1)

    @staticmethod
    @abstractmethod
    def positions(game: Game) -> Array:
        """Return at least 140."""

    @abstractmethod
    def skill(self, policy: Array, values: Array) -> Skill:
        """Score the outputs for all the positions."""

    @abstractmethod
    def mistakes(self, outputs: Outputs) -> list[Problem]:
        """Return the mistakes that explain its outputs for all the positions."""

    @property
    def has_loader(self) -> bool:
        """Whether it is a user's model, and not a file in a built-in format."""
        return self.backend.custom is not None

    @property
    def lacks_value(self) -> bool:
        return bool(self.reader and not self.reader.value_head)

    @property
    def reader(self) -> HeadReader | None:
        return self.backend.custom.reader if self.backend.custom else None

    def outputs(
        self, rows: Array | None = None, planes: Callable[[Array, Array], Array] | None = None
    ) -> Outputs:
        """Run it on these positions or on all. `planes` is as the `apply` of a Correction."""
        rows, parts = np.arange(len(self.colours)) if rows is None else rows, []
        for batch in np.array_split(rows, -(-len(rows) // _BATCH)):
            first, *others = (inputs[batch] for inputs in self.inputs)
            first = planes(first, self.colours[batch]) if planes else first
            parts.append(self.backend((first, *others), self.game))
        return Outputs(*map(np.concatenate, zip(*parts, strict=True)))

    def is_unstable(self, outputs: Outputs) -> bool:
        """Return whether its outputs for one position change between calls, or with the batch.

        Some answers are equal if it only chooses one of eight symmetries. Quantised arithmetic may
        depend a little on the batch.
        """
        for stride, tolerance in ((0, 0.005), (15, 0.1)):
            batches = (np.array([0, 1 + stride * n, 2 + stride * n]) for n in range(_REPEATS))
            answers = map(self.outputs, batches)
            first_two = [next(answers), next(answers)]  # They usually suffice.
            if _vary(first_two, outputs, tolerance) and _vary(
                [*first_two, *answers], outputs, tolerance
            ):
                return True
        return False

    def value_view(self, policy: Array, values: Array) -> Attempt | None:
        """Return the best correction of the value, if it is a clear gain."""
        ranges = of_range() if values.min() >= 0 else ()
        return self.view(policy, values, [*of_view("value"), *ranges])

    def view(self, policy: Array, values: Array, views: Iterable[Correction]) -> Attempt | None:
        """Return the best correction of a value or a lead, if it is a clear gain."""
        colours = self.colours
        best = best_attempt(
            Attempt(it, self.skill(policy, it.apply(values, colours))) for it in views
        )
        return best if best.skill.improves_value(self.skill(policy, values)) else None


@torch_threads(1)
def diagnose_with(probe: NetworkProbe) -> Diagnosis:
    """Look for the usual mistakes of a loader. Raises PlayerError if the network does not run."""
    outputs = probe.outputs()
    skill = probe.skill(outputs.policy, outputs.value)
    problems = [_TRAINING_MODE]
    if not probe.is_unstable(outputs):
        problems = _with_better_heads(probe.mistakes(outputs), skill, probe)
    is_good = {"policy": skill.has_policy, "value": skill.has_value or probe.lacks_value}
    reader = probe.reader
    return Diagnosis(
        tuple(problems),
        policy=float(skill.ranks.mean()),
        value=None if probe.lacks_value else float(skill.hits.mean()),
        untold=() if problems else tuple(head for head in is_good if not is_good[head]),
        heads=heads_text(reader.heads) if reader else None,
        notes=reader.notes if reader else (),
    )


def _with_better_heads(problems: list[Problem], skill: Skill, probe: NetworkProbe) -> list[Problem]:
    """Try each other meaning of the value's output, and name the `--heads` that does much better.

    A loader's module is the user's to edit, so it is tried only if its heads are named.
    """
    if not ((network := probe.backend.custom) and network.reader and network.reader.value_head):
        return problems
    is_outcomes = network.reader.value_head.meaning in OUTCOMES
    of_value = [it for it in problems if it.kind.startswith("value")]
    is_editable = network.is_from_loader and not network.named_heads
    if not is_outcomes and (is_editable or (skill.has_value and not of_value)):
        return problems
    skills = {}
    for heads in network.reader.other_values():
        other = type(probe)(Backend(network.with_heads(heads), probe.backend.device), probe.game)
        with suppress(InvalidOutputs):
            skills[heads_text(heads)] = other.skill(*other.outputs()[:2])
    # To mistake the draw for the loss may name the winner too, but only half as firmly.
    better = {
        text: it
        for text, it in skills.items()
        if it.improves_value(skill) or (is_outcomes and it.is_firmer_than(skill))
    }
    if not better or any(it.kind == "plane_order" for it in problems):
        return problems
    text, best = max(better.items(), key=lambda item: item[1].spread)
    kind = "outcome_order" if is_outcomes else of_value[0].kind if of_value else "value_range"
    mistake = "win, draw and loss are in another order" if is_outcomes else "value is misread"
    message = (
        f"Its {mistake}. It names the winner in {skill.hits.mean():.0%} of decided positions, and "
        f"gives the winner a mean chance of {skill.confidence:.0%}. These become "
        f"{best.hits.mean():.0%} and {best.confidence:.0%} with --heads {text}"
    )
    return [*(it for it in problems if it not in of_value), Problem(kind, message)]


def flatness(policy: Array) -> list[Problem]:
    """Return the mistake, if any, that has flattened a policy whose moves are in a good order."""
    if _is_softmax_twice(policy):
        return [_SOFTMAX_TWICE]
    return [_POLICY_RANGE] if policy.min() >= 0 and policy.max() <= 1 else []


def _is_softmax_twice(policy: Array) -> bool:
    """Return whether the logits are probabilities, which add up to about 1 above their least."""
    logits = np.ma.masked_less(policy, LOWEST_LOGIT / 2)
    sums = (logits - logits.min(axis=1, keepdims=True)).sum(axis=1)
    return bool(sums.max() < 1.02 and sums.mean() > 0.5)


def best_attempt(attempts: Iterable[Attempt]) -> Attempt:
    return max(attempts, key=lambda attempt: attempt.skill.total)


def problem_of(attempt: Attempt, before: Skill) -> Problem:
    correction, after = attempt
    skill, scores = "ranks a sensible move above {:.0%} of the others", (before.ranks, after.ranks)
    if after.improves_value(before):
        skill, scores = "names the winner in {:.0%} of decided positions", (before.hits, after.hits)
    return Problem(
        correction.kind,
        f"Its {correction.mistake}. It {skill.format(scores[0].mean())}, and "
        f"{scores[1].mean():.0%} with this line in its module's forward: {correction.line}",
    )


def _vary(answers: Sequence[Outputs], others: Outputs, tolerance: float) -> bool:
    """Return whether the answers' first rows differ from each other.

    The `tolerance` is a share of the usual difference between the outputs of two positions.
    """
    for head in ("policy", "value"):
        usual = np.median(_distances(getattr(others, head)[:_REPEATS]))
        its = _distances(np.array([getattr(answer, head)[0] for answer in answers]))
        if np.median(its) > tolerance * usual + 1e-3 and np.sum(its < 1e-5) < 2:
            return True
    return False


def _distances(answers: Array) -> Array:
    """Return the distance between each two values, or each two policies."""
    centred = answers - answers.mean(axis=1, keepdims=True) if answers.ndim > 1 else answers
    return np.array([np.sqrt(np.mean((a - b) ** 2)) for a, b in combinations(centred, 2)])

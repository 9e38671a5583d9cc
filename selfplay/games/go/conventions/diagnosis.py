"""Find a loader's mistake by trying each usual correction, and seeing if it does much better.

A correction must itself predict well, and not merely better. An untrained network's outputs follow
the stones a little, in either direction, and no correction can mend that.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import combinations
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.diagnosis import Diagnosis, Problem
from goleague.selfplay.core.errors import InvalidOutputs
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.conventions import corrections
from goleague.selfplay.games.go.conventions.corrections import Correction
from goleague.selfplay.games.go.conventions.positions import EACH, probe_positions
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.networks.head_names import OUTCOMES, heads_text
from goleague.selfplay.networks.heads import HeadReader
from goleague.selfplay.networks.inference import Backend, Outputs
from goleague.selfplay.networks.network import LOWEST_LOGIT
from goleague.selfplay.networks.threads import torch_threads

_ALL = np.arange(2 * EACH)
_FEW = np.r_[:8, EACH : EACH + 8]  # Like _ALL, these are half even and half decided.
_BATCH = 32

_GOOD_POLICY, _SURE_POLICY, _POLICY_GAIN = 0.62, 0.7, 0.08
_GOOD_VALUE, _SURE_VALUE, _VALUE_GAIN = 0.8, 0.95, 0.15
_VALUE_SPREAD, _LEAST_SPREAD = 0.4, 0.1  # This is its mean in won positions less that in lost ones.
_SPREAD_FACTOR = 1.4
_UNBEATABLE = 1.25  # A total above this leaves no room for either gain.
_SIGNIFICANT = 4  # A gain must be this many standard errors.
_REPEATS = 10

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


class _Skill(NamedTuple):
    """How well a network's policy and value predict the known moves and results."""

    ranks: Array
    """In each even position, it ranks this share of the legal moves below a sensible one."""
    hits: Array
    """Each decided position has 1 if it names the winner."""
    spread: float
    """This is its mean value in won positions, less that in lost ones."""

    @property
    def total(self) -> float:
        return float(self.ranks.mean() + self.hits.mean() / 2)

    @property
    def has_policy(self) -> bool:
        """Random weights may be good in one head by chance, but hardly in both, or sure in one."""
        return bool(self.ranks.mean() >= (_GOOD_POLICY if self._names_winners else _SURE_POLICY))

    @property
    def has_value(self) -> bool:
        is_sure = self.hits.mean() >= _SURE_VALUE and self.spread >= _LEAST_SPREAD
        return bool(is_sure) or (self._names_winners and self.has_policy)

    @property
    def _names_winners(self) -> bool:
        return bool(self.hits.mean() >= _GOOD_VALUE and self.spread >= _VALUE_SPREAD)

    @property
    def confidence(self) -> float:
        """The mean chance that it gives the winner."""
        return 0.5 + self.spread / 4

    def is_firmer_than(self, before: "_Skill") -> bool:
        return self.has_value and self.spread >= _SPREAD_FACTOR * max(before.spread, _LEAST_SPREAD)

    def improves_policy(self, before: "_Skill") -> bool:
        is_no_worse = self.hits.mean() >= before.hits.mean() - 0.05
        return bool(
            self.has_policy and is_no_worse and _gains(self.ranks - before.ranks, _POLICY_GAIN)
        )

    def improves_value(self, before: "_Skill") -> bool:
        return self.has_value and _gains(self.hits - before.hits, _VALUE_GAIN)


class _Attempt(NamedTuple):
    """A correction, and the network's skill when it is applied."""

    correction: Correction
    skill: _Skill


@torch_threads(1)
def diagnose(backend: Backend, game: Game) -> Diagnosis:
    """Look for the usual mistakes of a loader. Raises PlayerError if the network does not run."""
    probe = _NetworkProbe(backend, game)
    outputs = probe.outputs(_ALL)
    skill = probe.skill(outputs.policy, outputs.value)
    problems = [_TRAINING_MODE]
    if not probe.is_unstable(outputs):
        problems = _with_better_heads(probe.mistakes(outputs), skill, backend, game)
    is_good = {"policy": skill.has_policy, "value": skill.has_value or probe.lacks_value}
    reader = backend.custom and backend.custom.reader
    return Diagnosis(
        tuple(problems),
        policy=float(skill.ranks.mean()),
        value=None if probe.lacks_value else float(skill.hits.mean()),
        untold=() if problems else tuple(head for head in is_good if not is_good[head]),
        heads=heads_text(reader.heads) if reader else None,
        notes=reader.notes if reader else (),
    )


def _with_better_heads(
    problems: list[Problem], skill: _Skill, backend: Backend, game: Game
) -> list[Problem]:
    """Try each other meaning of the value's output, and name the `--heads` that does much better.

    A loader's module is the user's to edit, so it is tried only if its heads are named.
    """
    if not ((network := backend.custom) and network.reader and network.reader.value_head):
        return problems
    is_outcomes = network.reader.value_head.meaning in OUTCOMES
    of_value = [it for it in problems if it.kind.startswith("value")]
    is_editable = network.is_from_loader and not network.named_heads
    if not is_outcomes and (is_editable or (skill.has_value and not of_value)):
        return problems
    skills = {}
    for heads in network.reader.other_values():
        probe = _NetworkProbe(Backend(network.with_heads(heads), backend.device), game)
        with suppress(InvalidOutputs):
            skills[heads_text(heads)] = probe.skill(*probe.outputs(_ALL)[:2])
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


class _NetworkProbe:
    """Runs one network on the probe positions, with and without corrections."""

    def __init__(self, backend: Backend, game: Game) -> None:
        self._backend, self._game, self._size = backend, game, game.size
        self._probes = probe_positions(Rules(**game.rules))
        self._inputs = backend.encode(self._probes.positions, np.zeros(len(_ALL), np.uint8))

    @property
    def lacks_value(self) -> bool:
        return bool(self._reader and not self._reader.value_head)

    @property
    def _reader(self) -> HeadReader | None:
        return self._backend.custom.reader if self._backend.custom else None

    def outputs(self, rows: Array, planes: Correction | None = None) -> Outputs:
        parts = []
        for batch in np.array_split(rows, -(-len(rows) // _BATCH)):
            first, *others = (inputs[batch] for inputs in self._inputs)
            first = planes.apply(first, self._probes.colours[batch]) if planes else first
            parts.append(self._backend((first, *others), self._game))
        return Outputs(*map(np.concatenate, zip(*parts, strict=True)))

    def skill(self, policy: Array, values: Array) -> _Skill:
        """Score the outputs for the positions `_ALL` or `_FEW`."""
        probes, half = self._probes, len(policy) // 2
        legal, signed = probes.legal[:half], values[half:] * probes.results[:half]
        places = np.where(legal, policy[:half, :-1], np.inf).argsort(axis=1).argsort(axis=1)
        ranks = (probes.moves[:half] * (places + 0.5)).sum(axis=1) / legal.sum(axis=1)
        return _Skill(ranks, (1 + np.sign(signed)) / 2, 2 * float(signed.mean()))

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

    def mistakes(self, outputs: Outputs) -> list[Problem]:
        """Return the mistakes in its outputs, or the one in its planes if that explains more."""
        policy, values, leads = outputs
        skill = corrected = self.skill(policy, values)
        problems, colours = [], self._probes.colours
        lacks_pass = bool(self._reader and self._reader.lacks_pass)
        layout = _best(
            _Attempt(correction, self.skill(correction.apply(policy, colours), values))
            for correction in corrections.of_policy(self._size, lacks_pass)
        )
        if layout.skill.improves_policy(skill):
            problems.append(_problem(layout, skill))
            policy, corrected = layout.correction.apply(policy, colours), layout.skill
        if corrected.has_policy and _is_softmax_twice(policy):
            problems.append(_SOFTMAX_TWICE)
        elif corrected.has_policy and policy.min() >= 0 and policy.max() <= 1:
            problems.append(_POLICY_RANGE)
        ranges = corrections.of_range() if values.min() >= 0 else ()
        if value_view := self._view(policy, values, [*corrections.of_view("value"), *ranges]):
            problems.append(_problem(value_view, corrected))
            corrected = value_view.skill
        if lead_view := self._view(policy, leads, corrections.of_view("lead")):
            problems.append(_problem(lead_view, self.skill(policy, leads)))
        count, is_last = self._inputs[0].shape[1], self._backend.encoder.has_channels_last
        orders = list(corrections.of_planes(count, is_last))
        if corrected.total > _UNBEATABLE:  # Then only swapped sides could look like a wrong value.
            orders = [order for order in orders if order.swaps_sides and value_view]
        order = self._best_order(orders, outputs)
        if order and order.skill.total > corrected.total:
            return [_problem(order, skill)]
        return problems

    def _view(self, policy: Array, values: Array, views: Iterable[Correction]) -> _Attempt | None:
        """Return the best correction of a value or a lead, if it is a clear gain."""
        colours = self._probes.colours
        best = _best(_Attempt(it, self.skill(policy, it.apply(values, colours))) for it in views)
        return best if best.skill.improves_value(self.skill(policy, values)) else None

    def _best_order(self, orders: Sequence[Correction], outputs: Outputs) -> _Attempt | None:
        """Return the best order of the planes, if it is a clear gain.

        Each order costs a pass through the network, so only the likeliest is tried on all
        positions.
        """

        def attempt(order: Correction, rows: Array) -> _Attempt:
            return _Attempt(order, self.skill(*self.outputs(rows, order)[:2]))

        shape, skill = self._inputs[0].shape, self.skill(outputs.policy, outputs.value)
        if not orders or shape[2:] != (self._size, self._size):
            return None
        best = _best(attempt(order, _FEW) for order in orders)
        if best.skill.total < self.skill(outputs.policy[_FEW], outputs.value[_FEW]).total + 0.03:
            return None
        best = attempt(best.correction, _ALL)
        has_value = best.skill.has_value or self.lacks_value
        improves_policy = best.skill.improves_policy(skill) and has_value
        return best if improves_policy or best.skill.improves_value(skill) else None


def _is_softmax_twice(policy: Array) -> bool:
    """Return whether the logits are probabilities, which add up to about 1 above their least."""
    logits = np.ma.masked_less(policy, LOWEST_LOGIT / 2)
    sums = (logits - logits.min(axis=1, keepdims=True)).sum(axis=1)
    return bool(sums.max() < 1.02 and sums.mean() > 0.5)


def _best(attempts: Iterable[_Attempt]) -> _Attempt:
    return max(attempts, key=lambda attempt: attempt.skill.total)


def _gains(gains: Array, least: float) -> bool:
    """Return whether the mean gain is at least `least`, and is statistically significant."""
    return bool(gains.mean() >= max(least, _SIGNIFICANT * gains.std() / np.sqrt(len(gains))))


def _problem(attempt: _Attempt, before: _Skill) -> Problem:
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

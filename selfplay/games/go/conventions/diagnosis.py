"""Find a loader's mistake by trying each usual correction, and seeing if it does much better.

A correction must itself predict well, and not merely better. An untrained network's outputs follow
the stones a little, in either direction, and no correction can mend that.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from goleague.selfplay.core.diagnosis import Diagnosis, Problem
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.conventions import corrections
from goleague.selfplay.games.go.conventions.corrections import Correction
from goleague.selfplay.games.go.conventions.positions import EACH, sample_for
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.networks.inference import Backend, Outputs
from goleague.selfplay.networks.network import LOWEST_LOGIT
from goleague.selfplay.networks.threads import torch_threads

_ALL = np.arange(2 * EACH)
_FEW = np.r_[:8, EACH : EACH + 8]  # Half even and half decided, as all are.
_BATCH = 32

_GOOD_POLICY, _SURE_POLICY, _POLICY_GAIN = 0.62, 0.7, 0.08
_GOOD_VALUE, _SURE_VALUE, _VALUE_GAIN = 0.8, 0.95, 0.15
_VALUE_SPREAD, _LEAST_SPREAD = 0.4, 0.1  # Between its mean in won positions and in lost ones.
_UNBEATABLE = 1.25  # A total that leaves no room for either gain.
_SIGNIFICANT = 4  # Standard errors.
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


class _Skill(NamedTuple):
    ranks: Array
    """For each even position, the share of the legal moves that it puts below a sensible one."""
    hits: Array
    """For each decided position, 1 if it names the winner."""
    spread: float

    @property
    def total(self) -> float:
        return float(self.ranks.mean() + self.hits.mean() / 2)

    @property
    def has_policy(self) -> bool:
        """By chance, random weights can be good in one head; but hardly in both, or sure in one."""
        return bool(self.ranks.mean() >= (_GOOD_POLICY if self._names_winners else _SURE_POLICY))

    @property
    def has_value(self) -> bool:
        is_sure = self.hits.mean() >= _SURE_VALUE and self.spread >= _LEAST_SPREAD
        return bool(is_sure) or (self._names_winners and self.has_policy)

    @property
    def _names_winners(self) -> bool:
        return bool(self.hits.mean() >= _GOOD_VALUE and self.spread >= _VALUE_SPREAD)

    def mends_policy(self, before: "_Skill") -> bool:
        is_no_worse = self.hits.mean() >= before.hits.mean() - 0.05
        return bool(
            self.has_policy and is_no_worse and _gains(self.ranks - before.ranks, _POLICY_GAIN)
        )

    def mends_value(self, before: "_Skill") -> bool:
        return self.has_value and _gains(self.hits - before.hits, _VALUE_GAIN)


class _Attempt(NamedTuple):
    correction: Correction
    skill: _Skill


@torch_threads(1)
def diagnose(backend: Backend, game: Game) -> Diagnosis:
    """Raises PlayerError if the network does not run."""
    trial = _Trial(backend, game)
    outputs = trial.outputs(_ALL)
    skill = trial.skill(outputs.policy, outputs.value)
    problems = [_TRAINING_MODE] if trial.is_unsteady(outputs) else trial.mistakes(outputs)
    told = {"policy": skill.has_policy, "value": skill.has_value}
    untold = () if problems else tuple(head for head in told if not told[head])
    return Diagnosis(tuple(problems), float(skill.ranks.mean()), float(skill.hits.mean()), untold)


class _Trial:
    def __init__(self, backend: Backend, game: Game) -> None:
        self._backend, self._game, self._size = backend, game, game.size
        self._sample = sample_for(Rules(**game.rules))
        self._inputs = backend.encode(self._sample.positions, np.zeros(len(_ALL), np.uint8))

    def outputs(self, rows: Array, planes: Correction | None = None) -> Outputs:
        parts = []
        for batch in np.array_split(rows, -(-len(rows) // _BATCH)):
            first, *others = (inputs[batch] for inputs in self._inputs)
            first = planes.apply(first, self._sample.colours[batch]) if planes else first
            parts.append(self._backend((first, *others), self._game))
        return Outputs(*map(np.concatenate, zip(*parts, strict=True)))

    def skill(self, policy: Array, values: Array) -> _Skill:
        """From the outputs for `_ALL` or for `_FEW`."""
        sample, half = self._sample, len(policy) // 2
        legal, signed = sample.legal[:half], values[half:] * sample.results[:half]
        places = np.where(legal, policy[:half, :-1], np.inf).argsort(axis=1).argsort(axis=1)
        ranks = (sample.moves[:half] * (places + 0.5)).sum(axis=1) / legal.sum(axis=1)
        return _Skill(ranks, (1 + np.sign(signed)) / 2, 2 * float(signed.mean()))

    def is_unsteady(self, outputs: Outputs) -> bool:
        """Whether its answer for one position changes from call to call, or with its batch.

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
        """Those of its outputs; or of its planes, if that explains more."""
        policy, values, leads = outputs
        skill = mended = self.skill(policy, values)
        problems, colours = [], self._sample.colours
        layout = _best(
            _Attempt(correction, self.skill(correction.apply(policy, colours), values))
            for correction in corrections.of_policy(self._size)
        )
        if layout.skill.mends_policy(skill):
            problems.append(_problem(layout, skill))
            policy, mended = layout.correction.apply(policy, colours), layout.skill
        problems += [_SOFTMAX_TWICE] * (mended.has_policy and _is_softmax_twice(policy))
        ranges = corrections.of_range() if values.min() >= 0 else ()
        if value_view := self._view(policy, values, [*corrections.of_view("value"), *ranges]):
            problems.append(_problem(value_view, mended))
            mended = value_view.skill
        if lead_view := self._view(policy, leads, corrections.of_view("lead")):
            problems.append(_problem(lead_view, self.skill(policy, leads)))
        orders = list(corrections.of_planes(self._inputs[0].shape[1]))
        if mended.total > _UNBEATABLE:  # Then only swapped sides could look like a wrong value.
            orders = [order for order in orders if order.swaps_sides and value_view]
        order = self._best_order(orders, outputs)
        if order and order.skill.total > mended.total:
            return [_problem(order, skill)]
        return problems

    def _view(self, policy: Array, values: Array, views: Iterable[Correction]) -> _Attempt | None:
        colours = self._sample.colours
        best = _best(_Attempt(it, self.skill(policy, it.apply(values, colours))) for it in views)
        return best if best.skill.mends_value(self.skill(policy, values)) else None

    def _best_order(self, orders: Sequence[Correction], outputs: Outputs) -> _Attempt | None:
        """Each order costs a pass through the network, so only the likeliest is tried in full."""

        def attempt(order: Correction, rows: Array) -> _Attempt:
            return _Attempt(order, self.skill(*self.outputs(rows, order)[:2]))

        shape, skill = self._inputs[0].shape, self.skill(outputs.policy, outputs.value)
        if not orders or shape[2:] != (self._size, self._size):
            return None
        best = _best(attempt(order, _FEW) for order in orders)
        if best.skill.total < self.skill(outputs.policy[_FEW], outputs.value[_FEW]).total + 0.03:
            return None
        best = attempt(best.correction, _ALL)
        mends_policy = best.skill.mends_policy(skill) and best.skill.has_value
        return best if mends_policy or best.skill.mends_value(skill) else None


def _is_softmax_twice(policy: Array) -> bool:
    """Its logits are then probabilities: above the least of them, they add up to about 1."""
    logits = np.ma.masked_less(policy, LOWEST_LOGIT / 2)
    sums = (logits - logits.min(axis=1, keepdims=True)).sum(axis=1)
    return bool(sums.max() < 1.02 and sums.mean() > 0.5)


def _best(attempts: Iterable[_Attempt]) -> _Attempt:
    return max(attempts, key=lambda attempt: attempt.skill.total)


def _gains(gains: Array, least: float) -> bool:
    return bool(gains.mean() >= max(least, _SIGNIFICANT * gains.std() / np.sqrt(len(gains))))


def _problem(attempt: _Attempt, before: _Skill) -> Problem:
    correction, after = attempt
    skill, scores = "ranks a sensible move above {:.0%} of the others", (before.ranks, after.ranks)
    if after.mends_value(before):
        skill, scores = "names the winner in {:.0%} of decided positions", (before.hits, after.hits)
    return Problem(
        correction.kind,
        f"Its {correction.mistake}. It {skill.format(scores[0].mean())}, and "
        f"{scores[1].mean():.0%} with this line in its module's forward: {correction.line}",
    )


def _vary(answers: Sequence[Outputs], others: Outputs, tolerance: float) -> bool:
    """Whether their first rows differ by more than that share of what other positions' do."""
    for head in ("policy", "value"):
        usual = np.median(_distances(getattr(others, head)[:_REPEATS]))
        its = _distances(np.array([getattr(answer, head)[0] for answer in answers]))
        if np.median(its) > tolerance * usual + 1e-3 and np.sum(its < 1e-5) < 2:
            return True
    return False


def _distances(answers: Array) -> Array:
    """Between each two values, or each two policies."""
    centred = answers - answers.mean(axis=1, keepdims=True) if answers.ndim > 1 else answers
    return np.array([np.sqrt(np.mean((a - b) ** 2)) for a, b in combinations(centred, 2)])

"""The check of a Go network: its policy's layout, its value, its lead and its planes' order."""

from collections.abc import Sequence

import numpy as np

from goleague.selfplay.core.diagnosis import Diagnosis, Problem
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.go.conventions import corrections
from goleague.selfplay.games.go.conventions.positions import EACH, probe_positions
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.networks.corrections import Correction, of_view
from goleague.selfplay.networks.inference import Backend, Outputs
from goleague.selfplay.networks.probe import (
    Attempt,
    NetworkProbe,
    best_attempt,
    diagnose_with,
    flatness,
    problem_of,
)
from goleague.selfplay.networks.skill import Skill

_ALL = np.arange(2 * EACH)
_FEW = np.r_[:8, EACH : EACH + 8]  # Like _ALL, these are half even and half decided.
_UNBEATABLE = 1.25  # A total above this leaves no room for either gain.


def diagnose(backend: Backend, game: Game) -> Diagnosis:
    """Look for the usual mistakes of a loader. Raises PlayerError if the network does not run."""
    return diagnose_with(_GoProbe(backend, game))


class _GoProbe(NetworkProbe):
    """Runs one network on the probe positions, with and without corrections."""

    @staticmethod
    def positions(game: Game) -> Array:
        return probe_positions(Rules(**game.rules)).positions

    def skill(self, policy: Array, values: Array) -> Skill:
        """Score the outputs for the positions `_ALL` or `_FEW`."""
        probes, half = probe_positions(Rules(**self.game.rules)), len(policy) // 2
        legal, signed = probes.legal[:half], values[half:] * probes.results[:half]
        places = np.where(legal, policy[:half, :-1], np.inf).argsort(axis=1).argsort(axis=1)
        ranks = (probes.moves[:half] * (places + 0.5)).sum(axis=1) / legal.sum(axis=1)
        return Skill(ranks, (1 + np.sign(signed)) / 2, 2 * float(signed.mean()), self.has_loader)

    def mistakes(self, outputs: Outputs) -> list[Problem]:
        """Return the mistakes in its outputs, or the one in its planes if that explains more."""
        policy, values, leads, _ = outputs
        skill = corrected = self.skill(policy, values)
        problems, lacks_pass = [], bool(self.reader and self.reader.lacks_pass)
        layout = best_attempt(
            Attempt(correction, self.skill(correction.apply(policy, self.colours), values))
            for correction in corrections.of_policy(self.game.size, lacks_pass)
        )
        if layout.skill.improves_policy(skill):
            problems.append(problem_of(layout, skill))
            policy, corrected = layout.correction.apply(policy, self.colours), layout.skill
        if corrected.has_policy and self.has_loader:
            problems += flatness(policy)
        if value_view := self.value_view(policy, values):
            problems.append(problem_of(value_view, corrected))
            corrected = value_view.skill
        if lead_view := self.view(policy, leads, of_view("lead")):
            problems.append(problem_of(lead_view, self.skill(policy, leads)))
        count, is_last = self.inputs[0].shape[1], self.backend.encoder.has_channels_last
        orders = list(corrections.of_planes(count, is_last))
        if corrected.total > _UNBEATABLE:  # Then only swapped sides could look like a wrong value.
            orders = [order for order in orders if order.swaps_sides and value_view]
        order = self._best_order(orders, outputs)
        if order and order.skill.total > corrected.total:
            return [problem_of(order, skill)]
        return problems

    def _best_order(self, orders: Sequence[Correction], outputs: Outputs) -> Attempt | None:
        """Return the best order of the planes, if it is a clear gain.

        Each order costs a pass through the network, so only the likeliest is tried on all
        positions.
        """

        def attempt(order: Correction, rows: Array) -> Attempt:
            return Attempt(order, self.skill(*self.outputs(rows, order.apply)[:2]))

        shape, skill = self.inputs[0].shape, self.skill(outputs.policy, outputs.value)
        if not orders or shape[2:] != (self.game.size,) * 2:
            return None
        best = best_attempt(attempt(order, _FEW) for order in orders)
        if best.skill.total < self.skill(outputs.policy[_FEW], outputs.value[_FEW]).total + 0.03:
            return None
        best = attempt(best.correction, _ALL)
        has_value = best.skill.has_value or self.lacks_value
        improves_policy = best.skill.improves_policy(skill) and has_value
        return best if improves_policy or best.skill.improves_value(skill) else None

"""The check of a network for a game whose board is turned for the second player.

Each position is asked twice, once for each colour. A network that is loaded rightly gives nearly
the same answers to both, whatever its strength, so a correction that brings them together counts
as a gain too. It is often the only sign of files that are mirrored for one colour, since captures
look as good in a mirror.
"""

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from goleague.selfplay.core.diagnosis import Problem
from goleague.selfplay.core.jit import Array
from goleague.selfplay.networks.board_views import BoardLayout, BoardView
from goleague.selfplay.networks.corrections import Correction
from goleague.selfplay.networks.inference import Outputs
from goleague.selfplay.networks.probe import (
    Attempt,
    NetworkProbe,
    best_attempt,
    flatness,
    problem_of,
)
from goleague.selfplay.networks.skill import Skill, is_gain

AS_GIVEN = BoardView()

_UNBEATABLE, _VIEW_GAIN, _COST_OF_A_CHANGE = 0.93, 0.08, 0.02
_ALIKE, _CLOSER = 0.05, 0.5  # A distance of two policies, and the share of it that may remain.
_COLOUR_GAP = 0.2


class KnownAnswers(NamedTuple):
    """Some of a probe's positions. Each array has the first mover's row, and then the other's."""

    rows: Array
    """The places of the positions among all."""
    answers: Array
    """A sensible move in each, or else 1 if the mover is far ahead and -1 if it is far behind."""


class PieceSkill(Skill):
    """Under the best of all views, the best of 100 random networks scored 0.75 for its policy."""

    good_policy, sure_policy, sure_spread = 0.8, 0.85, 0.3


class ViewedPolicy(NamedTuple):
    """A network's policy in one colour's positions with known moves, under one view."""

    view: BoardView
    ranks: Array
    chances: Array
    """[positions, policy_size]: the probabilities of the legal moves."""
    known_chances: Array
    """The probability of each position's known move."""

    @property
    def merit(self) -> float:
        return float(self.ranks.mean()) - _COST_OF_A_CHANGE * self.view.changes

    @property
    def is_good(self) -> bool:
        return bool(self.ranks.mean() >= PieceSkill.sure_policy)

    def distance(self, other: "ViewedPolicy") -> float:
        """Return the mean total variation between the two."""
        return float(np.abs(self.chances - other.chances).sum(axis=1).mean()) / 2


class PieceProbe(NetworkProbe):
    """Runs one network on the probe positions, under each view of the board."""

    layout: BoardLayout
    move_orders: Sequence[Correction]
    """The corrections of a policy whose logits are in another order."""
    sides: tuple[str, str]
    """What the first and the second mover are called."""
    misplaced_board: str
    """The words for a board that is turned for both colours. They follow "Its"."""
    mirrored_board: tuple[str, str]
    """The kind of mistake, and its words, if the files are mirrored for one colour only."""

    @property
    @abstractmethod
    def captures(self) -> KnownAnswers:
        """The positions in which one capture wins a piece."""

    @property
    @abstractmethod
    def results(self) -> KnownAnswers:
        """The positions in which one side is far ahead."""

    def skill(self, policy: Array, values: Array) -> Skill:
        ranks = [it.ranks for it in self.given(self.captures, policy)]
        signed = (values[self.results.rows] * self.results.answers).ravel()
        return PieceSkill(np.ravel(ranks), (1 + np.sign(signed)) / 2, 2 * float(signed.mean()))

    def mistakes(self, outputs: Outputs) -> list[Problem]:
        if not self.has_loader:  # No code of the user's has trained it either.
            return []
        policy, values = outputs[:2]
        skill, problems = self.skill(policy, values), []
        order = best_attempt(
            Attempt(it, self.skill(it.apply(policy, self.colours), values))
            for it in self.move_orders
        )
        if order.skill.improves_policy(skill):
            problems.append(problem_of(order, skill))
            policy, skill = order.correction.apply(policy, self.colours), order.skill
        elif problem := self.wrong_view(policy):
            return [problem]  # Its value has seen the wrong board too.
        if skill.has_policy:
            legal = self.game.legal_moves(self.positions(self.game))
            problems += flatness(np.ma.masked_invalid(legal.gather(policy)))
        return problems + self.other_mistakes(policy, values, skill)

    def other_mistakes(self, policy: Array, values: Array, skill: Skill) -> list[Problem]:
        """Return what else is wrong, once the board is seen rightly and the moves are in order."""
        value_view = self.value_view(policy, values)
        return [problem_of(value_view, skill)] if value_view else []

    def wrong_view(self, policy: Array) -> Problem | None:
        known, views = self.captures, list(self.layout.views_for(self.inputs[0].shape[1:]))
        first, second = given = self.given(known, policy)
        if first.ranks.mean() < _UNBEATABLE:
            first = _best_of(self.under_views(known, 0, policy, views), first)
        elif first.distance(second) < _ALIKE:
            return None
        seconds = list(self.under_views(known, 1, policy, views))
        nearer = nearer_to(first, second, seconds) if first.is_good else None
        second = nearer or _best_of(seconds, second)
        if first.view != AS_GIVEN or second.view != AS_GIVEN:
            return self.view_problem(given, first, second)
        worse, better = sorted(given, key=lambda it: it.merit)
        if better.is_good and is_gain(better.ranks - worse.ranks, _COLOUR_GAP):
            return Problem(
                "colours_differ",
                f"It plays one colour far worse than the other. {self._ranks_text(*given)}, in the "
                "same positions. Check how its planes and its moves are turned for "
                f"{self.sides[1]}.",
            )
        return None

    def given(self, known: KnownAnswers, policy: Array) -> list[ViewedPolicy]:
        """Return each colour's part of the policy for all positions, as it is."""
        return [self.viewed(known, side, policy[rows]) for side, rows in enumerate(known.rows)]

    def under_views(
        self, known: KnownAnswers, side: int, policy: Array, views: Iterable[BoardView]
    ) -> Iterator[ViewedPolicy]:
        """Views that differ only in the policy's moves share a pass through the network."""
        rows = known.rows[side]
        policies = {AS_GIVEN: policy[rows]}
        for view in views:
            if (of_inputs := view._replace(moves="")) not in policies:
                policies[of_inputs] = self.policy_in(of_inputs, rows)
            turned = policies[of_inputs][:, self.layout.logits_in(view)]
            yield self.viewed(known, side, turned, view)

    def policy_in(self, view: BoardView, rows: Array) -> Array:
        """Run it on these positions, with their planes as in the view."""
        return self.outputs(rows, lambda planes, _: self.layout.planes_in(view, planes)).policy

    def viewed(
        self, known: KnownAnswers, side: int, policy: Array, view: BoardView = AS_GIVEN
    ) -> ViewedPolicy:
        legal = self.game.legal_moves(self.positions(self.game)[known.rows[side]])
        logits, is_known = legal.gather(policy), legal.moves == known.answers[side, :, None]
        is_known &= legal.is_move
        signs = np.sign(logits[is_known][:, None] - logits)
        below = ((1 + signs) / 2).sum(axis=1, where=legal.is_move)
        ranks, chances = (below - 0.5) / (legal.is_move.sum(axis=1) - 1), softmax(logits, axis=1)
        return ViewedPolicy(
            view, ranks, legal.scatter(chances, self.game.policy_size), chances[is_known]
        )

    def view_problem(
        self, given: Sequence[ViewedPolicy], first: ViewedPolicy, second: ViewedPolicy
    ) -> Problem:
        if first.view == second.view:
            remedy = f"For both colours, {first.view.remedy}."
        else:
            pairs = zip(self.sides, (first.view, second.view), strict=True)
            remedy = " ".join(f"For {name}, {it.remedy}." for name, it in pairs if it != AS_GIVEN)
        kind, mistake = self._mistake(first.view, second.view)
        return Problem(
            kind,
            f"Its {mistake}. {self._ranks_text(*given)}, and its policies for the two colours "
            f"differ by {given[0].distance(given[1]):.0%}. These become {first.ranks.mean():.0%}, "
            f"{second.ranks.mean():.0%} and {first.distance(second):.0%} with this change: "
            + remedy,
        )

    def _mistake(self, first: BoardView, second: BoardView) -> tuple[str, str]:
        """Return the kind of mistake, and words that complete a sentence that begins with "Its"."""
        turns, side = {first.planes, second.planes}, self.sides[1]
        if turns == {""} and {first.order, second.order} == {""}:
            if first.moves == second.moves:
                return "policy_turned", "policy's moves are turned, and its planes are not"
            return (
                "policy_not_turned",
                f"policy's moves are not turned for {side} as its planes are",
            )
        if turns == {""}:
            if first.order != second.order:
                return (
                    "plane_order",
                    "planes go by colour, and not by who is to move, or the reverse",
                )
            return "plane_order", "pieces' planes are in another order"
        if len(turns) == 1:
            return "board_turned", self.misplaced_board
        if turns in ({"", "files"}, {"ranks", "both"}):
            return self.mirrored_board
        return (
            "board_not_turned",
            f"board is not turned for {side}, or it is turned and should not be",
        )

    def _ranks_text(self, first: ViewedPolicy, second: ViewedPolicy) -> str:
        return (
            f"It ranks a sensible move above {first.ranks.mean():.0%} of the others as "
            f"{self.sides[0]} and {second.ranks.mean():.0%} as {self.sides[1]}"
        )


def nearer_to(
    other: ViewedPolicy, given: ViewedPolicy, answers: Iterable[ViewedPolicy]
) -> ViewedPolicy | None:
    """Return the answer nearest to the `other` colour's, if it halves a clear difference."""
    closest, apart = min(answers, key=other.distance), other.distance(given)
    is_closer = apart > _ALIKE and other.distance(closest) < _CLOSER * apart
    return closest if is_closer else None


def _best_of(answers: Iterable[ViewedPolicy], given: ViewedPolicy) -> ViewedPolicy:
    """Return the best answer if it is a clear gain, and otherwise the given one."""
    best = max(answers, key=lambda it: it.merit)
    return best if best.is_good and is_gain(best.ranks - given.ranks, _VIEW_GAIN) else given


def reordering(kind: str, mistake: str, line: str, order: Array) -> Correction:
    """Return the correction that takes a policy's logits in this order."""
    return Correction(kind, mistake, line, lambda policy, _: policy[:, order.ravel()])


def usual_move_orders(planes: int, squares: int) -> Iterator[Correction]:
    """Yield the corrections of any policy that should go by plane and then by square."""
    mistakes = {
        squares: f"goes by square * {planes} + plane, and not by plane * {squares} + square",
        planes: "has the shape of squares by planes, but not that order",
    }
    for rows, mistake in mistakes.items():
        order = np.arange(planes * squares).reshape(rows, -1).T
        line = f"policy = policy.reshape(-1, {rows}, {len(order)}).mT.flatten(1)"
        yield reordering("policy_layout", f"policy {mistake}", line, order)
    yield Correction("policy_negated", "policy is negated", "policy = -policy", lambda it, _: -it)

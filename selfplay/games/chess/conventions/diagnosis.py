"""The check of a chess network: how it sees the board, its policy's layout, and its value.

Each position is asked twice, once for each colour. A network that is loaded rightly gives nearly
the same answers to both, whatever its strength, so a correction that brings them together counts
as a gain too. It is the only sign of a board that is rotated for Black, since captures look as
good in a mirror.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from goleague.selfplay.core.diagnosis import Diagnosis, Problem
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.core.state import LegalMoves
from goleague.selfplay.games.chess.conventions.positions import MOVES, RESULTS, chess_probes
from goleague.selfplay.games.chess.conventions.views import BoardView, views_for
from goleague.selfplay.games.chess.rules.notation import POLICY_PLANES
from goleague.selfplay.networks.corrections import Correction
from goleague.selfplay.networks.inference import Backend, Outputs
from goleague.selfplay.networks.probe import (
    Attempt,
    NetworkProbe,
    best_attempt,
    diagnose_with,
    flatness,
    problem_of,
)
from goleague.selfplay.networks.skill import Skill, is_gain

_EACH = MOVES + RESULTS
_WHITE_AND_BLACK = np.arange(2 * _EACH).reshape(2, _EACH)
_WITH_MOVES, _WITH_RESULTS = _WHITE_AND_BLACK[:, :MOVES], _WHITE_AND_BLACK[:, MOVES:]
_AS_GIVEN = BoardView()

_UNBEATABLE, _VIEW_GAIN, _COST_OF_A_CHANGE = 0.93, 0.08, 0.02
_ALIKE, _CLOSER = 0.05, 0.5  # A distance of two policies, and the share of it that may remain.
_COLOUR_GAP = 0.2


def diagnose(backend: Backend, game: Game) -> Diagnosis:
    """Look for the usual mistakes of a loader. Raises PlayerError if the network does not run."""
    return diagnose_with(_ChessProbe(backend, game))


class _ChessSkill(Skill):
    """Under the best of all views, the best of 100 random networks scored 0.75 for its policy."""

    good_policy, sure_policy, sure_spread = 0.8, 0.85, 0.3


class _ViewedPolicy(NamedTuple):
    """A network's policy in one colour's positions with known moves, under one view."""

    view: BoardView
    ranks: Array
    chances: Array
    """[MOVES, policy_size]: the probabilities of the legal moves."""

    @property
    def merit(self) -> float:
        return float(self.ranks.mean()) - _COST_OF_A_CHANGE * self.view.changes

    @property
    def is_good(self) -> bool:
        return bool(self.ranks.mean() >= _ChessSkill.sure_policy)

    def distance(self, other: "_ViewedPolicy") -> float:
        """Return the mean total variation between the two."""
        return float(np.abs(self.chances - other.chances).sum(axis=1).mean()) / 2


class _ChessProbe(NetworkProbe):
    """Runs one network on the probe positions, under each view of the board."""

    @staticmethod
    def positions(game: Game) -> Array:
        return chess_probes().positions

    def skill(self, policy: Array, values: Array) -> Skill:
        ranks = [self._answer(side, policy[rows]).ranks for side, rows in enumerate(_WITH_MOVES)]
        signed = (values[_WITH_RESULTS] * chess_probes().results).ravel()
        return _ChessSkill(np.ravel(ranks), (1 + np.sign(signed)) / 2, 2 * float(signed.mean()))

    def mistakes(self, outputs: Outputs) -> list[Problem]:
        policy, values = outputs[:2]
        skill, problems = self.skill(policy, values), []
        layout = best_attempt(
            Attempt(it, self.skill(it.apply(policy, self.colours), values)) for it in _LAYOUTS
        )
        if layout.skill.improves_policy(skill):
            problems.append(problem_of(layout, skill))
            policy, skill = layout.correction.apply(policy, self.colours), layout.skill
        elif problem := self._wrong_view(policy):
            return [problem]  # Its value has seen the wrong board too.
        if skill.has_policy:
            legal = self.game.legal_moves(self.positions(self.game))
            problems += flatness(np.ma.masked_invalid(legal.gather(policy)))
        if value_view := self.value_view(policy, values):
            problems.append(problem_of(value_view, skill))
        return problems

    def _wrong_view(self, policy: Array) -> Problem | None:
        given = [self._answer(side, policy[rows]) for side, rows in enumerate(_WITH_MOVES)]
        white = given[0]
        if white.ranks.mean() < _UNBEATABLE:
            white = _best_of(self._answers(0, policy), white)
        elif white.distance(given[1]) < _ALIKE:
            return None
        blacks = self._answers(1, policy)
        closest = min(blacks, key=white.distance)
        apart = white.distance(given[1])
        is_closer = white.is_good and apart > _ALIKE and white.distance(closest) < _CLOSER * apart
        black = closest if is_closer else _best_of(blacks, given[1])
        if white.view != _AS_GIVEN or black.view != _AS_GIVEN:
            return _view_problem(given, white, black)
        worse, better = sorted(given, key=lambda it: it.merit)
        if better.is_good and is_gain(better.ranks - worse.ranks, _COLOUR_GAP):
            return Problem(
                "colours_differ",
                f"It plays one colour far worse than the other. {_ranks_text(*given)}, in the same "
                "positions. Check how its planes and its moves are turned for Black.",
            )
        return None

    def _answers(self, side: int, policy: Array) -> list[_ViewedPolicy]:
        """Views that differ only in the policy's moves share a pass through the network."""
        rows, answers = _WITH_MOVES[side], []
        policies = {_AS_GIVEN: policy[rows]}
        for view in views_for(self.inputs[0].shape[1:]):
            if (of_inputs := view._replace(moves="")) not in policies:
                policies[of_inputs] = self.outputs(rows, view.of_planes).policy
            answers.append(self._answer(side, policies[of_inputs], view))
        return answers

    def _answer(self, side: int, policy: Array, view: BoardView = _AS_GIVEN) -> _ViewedPolicy:
        legal = self._legal[side]
        logits = legal._replace(indices=view.of_logits(legal.indices)).gather(policy)
        known = logits[legal.is_move & (legal.moves == chess_probes().moves[side, :, None])]
        below = ((1 + np.sign(known[:, None] - logits)) / 2).sum(axis=1, where=legal.is_move)
        ranks = (below - 0.5) / (legal.is_move.sum(axis=1) - 1)
        return _ViewedPolicy(
            view, ranks, legal.scatter(softmax(logits, axis=1), self.game.policy_size)
        )

    @cached_property
    def _legal(self) -> list[LegalMoves]:
        return [self.game.legal_moves(self.positions(self.game)[rows]) for rows in _WITH_MOVES]


def _best_of(answers: list[_ViewedPolicy], given: _ViewedPolicy) -> _ViewedPolicy:
    """Return the best answer if it is a clear gain, and otherwise the given one."""
    best = max(answers, key=lambda it: it.merit)
    return best if best.is_good and is_gain(best.ranks - given.ranks, _VIEW_GAIN) else given


def _view_problem(
    given: list[_ViewedPolicy], white: _ViewedPolicy, black: _ViewedPolicy
) -> Problem:
    if white.view == black.view:
        remedy = f"For both colours, {white.view.remedy}."
    else:
        pairs = zip(("White", "Black"), (white.view, black.view), strict=True)
        remedy = " ".join(f"For {name}, {it.remedy}." for name, it in pairs if it != _AS_GIVEN)
    kind, mistake = _mistake(white.view, black.view)
    return Problem(
        kind,
        f"Its {mistake}. {_ranks_text(*given)}, and its policies for the two colours differ by "
        f"{given[0].distance(given[1]):.0%}. These become {white.ranks.mean():.0%}, "
        f"{black.ranks.mean():.0%} and {white.distance(black):.0%} with this change: {remedy}",
    )


def _mistake(white: BoardView, black: BoardView) -> tuple[str, str]:
    """Return the kind of mistake, and words that complete a sentence that begins with "Its"."""
    turns = {white.planes, black.planes}
    if turns == {""} and {white.order, black.order} == {""}:
        if white.moves == black.moves:
            return "policy_turned", "policy's moves are turned, and its planes are not"
        return "policy_not_turned", "policy's moves are not turned for Black as its planes are"
    if turns == {""}:
        if white.order != black.order:
            return "plane_order", "planes go by colour, and not by who is to move, or the reverse"
        return "plane_order", "pieces' planes are in another order"
    if len(turns) == 1:
        return (
            "board_turned",
            "board is turned: row 0 should be the mover's rank, and column 0 file a",
        )
    if turns in ({"", "files"}, {"ranks", "both"}):
        return (
            "board_rotated",
            "board is rotated for Black where it should be mirrored, or the reverse",
        )
    return "board_not_turned", "board is not turned for Black, or it is turned and should not be"


def _ranks_text(white: _ViewedPolicy, black: _ViewedPolicy) -> str:
    return (
        f"It ranks a sensible move above {white.ranks.mean():.0%} of the others as White and "
        f"{black.ranks.mean():.0%} as Black"
    )


def _transposing(rows: int, mistake: str) -> Correction:
    line = f"policy = policy.reshape(-1, {rows}, {64 * POLICY_PLANES // rows}).mT.flatten(1)"
    order = np.arange(64 * POLICY_PLANES).reshape(rows, -1).T.ravel()
    return Correction("policy_layout", mistake, line, lambda policy, _: policy[:, order])


_LAYOUTS = (
    _transposing(64, "policy goes by square * 73 + plane, and not by plane * 64 + square"),
    _transposing(POLICY_PLANES, "policy has the shape of squares by planes, but not that order"),
    Correction("policy_negated", "policy is negated", "policy = -policy", lambda it, _: -it),
)

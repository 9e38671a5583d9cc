"""The check of a shogi network: its board, its files, its hands, its promotions and its drops."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from goleague.selfplay.core.diagnosis import Diagnosis, Problem
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.jit import Array
from goleague.selfplay.games.shogi.conventions import move_orders
from goleague.selfplay.games.shogi.conventions.lines import ShogiLine
from goleague.selfplay.games.shogi.conventions.positions import shogi_probes
from goleague.selfplay.games.shogi.features import alphazero
from goleague.selfplay.games.shogi.rules.notation import HAND_KINDS, KINDS, SQUARES
from goleague.selfplay.games.shogi.rules.policy import DROP_PLANE
from goleague.selfplay.networks.board_views import BoardLayout, BoardView
from goleague.selfplay.networks.inference import Backend, Outputs
from goleague.selfplay.networks.piece_probe import (
    AS_GIVEN,
    KnownAnswers,
    PieceProbe,
    PieceSkill,
    ViewedPolicy,
    nearer_to,
)
from goleague.selfplay.networks.probe import diagnose_with
from goleague.selfplay.networks.skill import Skill, is_gain

_IN_A_MIRROR = BoardView(planes="files", moves="files")
_ALL_DROPS = ShogiLine("4k4/9/9/9/9/9/9/9/4K4 b RB2G2S2N2L9Prb2g2s2n2l9p 1", ())
_DROPS = slice(DROP_PLANE * SQUARES, None)

_OPENING_GAIN = 0.5  # In the logarithm of a usual move's probability.
_MATE_GAIN, _HAND_GAIN, _DECLINED, _SAME = 0.25, 0.2, 0.85, 1e-4
_CHANCE_POLICY, _SHARP_POLICY = 0.65, 0.3


def diagnose(backend: Backend, game: Game) -> Diagnosis:
    """Look for the usual mistakes of a loader. Raises PlayerError if the network does not run."""
    return diagnose_with(_ShogiProbe(backend, game))


class _ShogiProbe(PieceProbe):
    """Runs one network on shogi's probe positions."""

    layout = BoardLayout(
        size=9,
        turns=("", "files", "both", "ranks", "diagonal", "left", "right"),
        kinds=KINDS,
        plies={alphazero.PLANES: range(0, alphazero.COLOUR, alphazero.PLANES_A_PLY)},
        turned_logits=move_orders.turned_logits,
        hands=(alphazero.HANDS, HAND_KINDS),
    )
    move_orders = tuple(move_orders.of_moves())
    sides = "sente", "gote"
    misplaced_board = "board is turned: it should be as in a diagram with the mover at the bottom"
    mirrored_board = (
        "board_mirrored",
        "board is mirrored for gote where it should be turned half round, or the reverse",
    )

    @staticmethod
    def positions(game: Game) -> Array:
        return shogi_probes().positions

    @property
    def captures(self) -> KnownAnswers:
        return shogi_probes().captures

    @property
    def results(self) -> KnownAnswers:
        return shogi_probes().results

    def wrong_view(self, policy: Array) -> Problem | None:
        return super().wrong_view(policy) or self._mirrored_files(policy)

    def other_mistakes(self, policy: Array, values: Array, skill: Skill) -> list[Problem]:
        if not skill.proves_training:
            return super().other_mistakes(policy, values, skill)
        hands = self._wrong_hands(policy, values, skill)
        problems = [hands] if hands else super().other_mistakes(policy, values, skill)
        if not (problem := self._declines_promotions(policy)):
            if not skill.has_policy:
                problem = self._unknown_order(policy, skill)
            elif not hands:
                problem = self._wrong_drops(policy)
        return [*problems, problem] if problem else problems

    def under_views(
        self, known: KnownAnswers, side: int, policy: Array, views: Iterable[BoardView]
    ) -> Iterator[ViewedPolicy]:
        """A move index is only asked for legal moves, so it is turned by turning the position.

        Sente's index stands for gote's when that is turned half round.
        """
        if not self.backend.encoder.has_move_index:
            yield from super().under_views(known, side, policy, views)
            return
        rows, views = known.rows[side], list(views)
        yield from super().under_views(known, side, policy, (it for it in views if not it.moves))
        sources = {"both": self.inputs[-1][known.rows[0]]} if side else {}
        mirrored = self._encode([shogi_probes().lines[row].mirror() for row in rows])[-1]
        sources["files"] = mirrored[:, self.layout.logits_in(_IN_A_MIRROR)]
        for view in views:
            if view.moves in sources and not view.order:
                first, *others, _ = (inputs[rows] for inputs in self.inputs)
                inputs = self.layout.planes_in(view, first), *others, sources[view.moves]
                yield self.viewed(known, side, self.backend(inputs, self.game).policy, view)

    def _mirrored_files(self, policy: Array) -> Problem | None:
        """Only an opening shows it, since the rook and the bishop begin on their own sides."""
        known = shogi_probes().openings
        given = self.given(known, policy)
        if self.inputs[0].shape[2:] != (9, 9) or not self.given(self.captures, policy)[0].is_good:
            return None
        mirrors = [next(self.under_views(known, it, policy, [_IN_A_MIRROR])) for it in range(2)]
        first, second = map(_better_in_openings, given, mirrors)
        second = nearer_to(first, given[1], [mirrors[1]]) or second
        if first.view == second.view == AS_GIVEN:
            return None
        problem = self.view_problem(given, first, second)
        return problem._replace(kind="files_reversed") if first.view == second.view else problem

    def _wrong_hands(self, policy: Array, values: Array, skill: Skill) -> Problem | None:
        """Give the leader's hand to the other side, and see how the outputs change."""
        rows = self.results.rows.ravel()
        swapped = self._run([shogi_probes().lines[row].swap_hands() for row in rows])
        if self._ignores_hands(rows, swapped):
            return Problem(
                "hands_missing",
                "Its outputs stay the same when the two sides exchange their pieces in hand. Add "
                "the hands to its planes. An encoding that replays `moves` must begin at `start`.",
            )
        mended = values.copy()
        mended[rows] = swapped.value
        after, value_view = self.skill(policy, mended), self.value_view(policy, values)
        gains = ((mended - values)[self.results.rows] * self.results.answers).ravel()
        is_best = not value_view or after.spread > value_view.skill.spread
        if not (after.proves_value and is_best and is_gain(gains, _HAND_GAIN)):
            return None
        return Problem(
            "hands_swapped",
            "Its planes have each side's hand where the other's should be. It gives the winner a "
            f"mean chance of {skill.confidence:.0%} in decided positions, and "
            f"{after.confidence:.0%} with this change: Swap the planes of the two hands.",
        )

    def _ignores_hands(self, rows: Array, swapped: Outputs) -> bool:
        """Planes that are worked out from a hand, such as threats of mate, may still differ."""
        legal, given = self.game.legal_moves(self.positions(self.game)[rows]), self.outputs(rows)
        is_step = legal.is_move & (legal.indices < _DROPS.start)
        changes = np.take_along_axis(swapped.policy - given.policy, legal.indices, axis=1)
        is_same = (
            np.abs(changes * is_step).max(axis=1) + np.abs(swapped.value - given.value) < _SAME
        )
        return bool(is_same.mean() > 0.5)

    def _declines_promotions(self, policy: Array) -> Problem | None:
        rows, moves = (part.ravel() for part in shogi_probes().promotions)
        legal = self.game.legal_moves(self.positions(self.game)[rows])
        logits = legal.gather(policy[rows])
        promoting, plain = (logits[legal.moves == it[:, None]] for it in (moves, moves - 1))
        if (declined := np.mean(plain > promoting + 1)) < _DECLINED:
            return None
        return Problem(
            "promotion_planes",
            f"It declines to promote a pawn, a bishop or a rook in {declined:.0%} of positions. "
            "Check that a move such as 8h2b+ has the index of a promotion, and 8h2b does not.",
        )

    def _wrong_drops(self, policy: Array) -> Problem | None:
        known = shogi_probes().mates
        if self.backend.encoder.has_move_index:
            policy = self._with_all_drops(policy)

        def chances(policy: Array) -> Array:
            return np.concatenate([it.known_chances for it in self.given(known, policy)])

        tried = [(it, chances(it.apply(policy, self.colours))) for it in move_orders.of_drops()]
        (best, after), before = max(tried, key=lambda it: it[1].mean()), chances(policy)
        if not is_gain(after - before, _MATE_GAIN):
            return None
        remedy = f"this line in its module's forward: {best.line}"
        if self.backend.encoder.has_move_index:
            remedy = "that order in its move index."
        return Problem(
            best.kind,
            f"Its {best.mistake}. It gives a drop that mates a mean chance of {before.mean():.0%}, "
            f"and {after.mean():.0%} with {remedy}",
        )

    def _with_all_drops(self, policy: Array) -> Array:
        """Add the logits of pieces that the mover lacks, which a move index leaves out."""
        policy, all_drops = policy.copy(), self._encode([_ALL_DROPS, _ALL_DROPS.swap_colours()])[-1]
        for rows, drops in zip(shogi_probes().mates.rows, all_drops[:, _DROPS], strict=True):
            *inputs, sources = (it[rows] for it in self.inputs)
            sources[:, _DROPS] = np.where(sources[:, _DROPS] < 0, drops, sources[:, _DROPS])
            policy[rows] = self.backend((*inputs, sources), self.game).policy
        return policy

    def _unknown_order(self, policy: Array, skill: Skill) -> Problem | None:
        """A policy that has yet to learn is flat, and one that is misread is sharp."""
        sharpness = np.mean([it.chances.max(axis=1) for it in self.given(self.captures, policy)])
        if skill.ranks.mean() > _CHANCE_POLICY or sharpness < _SHARP_POLICY:
            return None
        return Problem(
            "policy_order",
            f"Its value names the winner in {skill.hits.mean():.0%} of decided positions, and yet "
            f"it ranks a sensible move above only {skill.ranks.mean():.0%} of the others. Its "
            "moves seem to be in another order. Give it an IndexedEncoding, or mend its index.",
        )

    def _encode(self, lines: Sequence[ShogiLine]) -> tuple[Array, ...]:
        positions = np.array([line.position for line in lines])
        return self.backend.encode(positions, np.zeros(len(lines), np.uint8))

    def _run(self, lines: Sequence[ShogiLine]) -> Outputs:
        return self.backend(self._encode(lines), self.game)


def _better_in_openings(given: ViewedPolicy, mirrored: ViewedPolicy) -> ViewedPolicy:
    gains = np.log(mirrored.known_chances + 1e-3) - np.log(given.known_chances + 1e-3)
    is_good = mirrored.ranks.mean() >= PieceSkill.good_policy
    return mirrored if is_good and is_gain(gains, _OPENING_GAIN) else given

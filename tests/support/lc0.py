"""Lc0's networks and their outputs, random networks in its format, and Maia as a user's model."""

import gzip
import json
import struct
from functools import cache

import numpy as np
import torch

from goleague.selfplay.games.chess.features.move_tables import lc0_convolution_table, lc0_table
from goleague.selfplay.games.chess.game import Chess
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.move_order import by_table
from support import shared

CHESS = Chess()
NETWORKS = ("maia-1100", "maia-1500", "maia-1900", "meangirl-8")


def lc0_file(name="maia-1900"):
    return shared("chess", "networks", f"{name}.pb.gz")


@cache
def lc0_network(name="maia-1900"):
    return load_network(lc0_file(name))


@cache
def reference():
    return json.loads(shared("chess", "networks", "reference.json").read_text())["positions"]


def state_after(moves="", fen=None):
    state = CHESS.state_at(fen)
    for move in moves.split():
        state.play(state.read_move(move))
    return state


def reference_positions():
    return np.array([state_after(case["moves"], case["fen"]).position for case in reference()])


def run(backend, positions):
    return backend(backend.encode(positions, np.zeros(len(positions), np.uint8)), CHESS)


def assert_matches_lc0(backend, name="maia-1900"):
    outputs, legal = run(backend, positions := reference_positions()), CHESS.legal_moves(positions)
    for row, (case, logits) in enumerate(
        zip(reference(), legal.gather(outputs.policy), strict=True)
    ):
        theirs, moves = case["nets"][name], legal.moves[row, legal.is_move[row]].tolist()
        ours = dict(zip(map(CHESS.format_move, moves), logits, strict=False))
        assert sorted(ours) == case["legal"].split()
        assert np.allclose([ours[it] for it in sorted(ours)], theirs["logits"], 0, 0.002)
        assert np.allclose(
            [outputs.value[row], outputs.draw[row]], [theirs["q"], theirs["d"]], 0, 3e-4
        )


class UsersMaia(torch.nn.Module):
    """Maia as a user would have it. `policy` is the shape of its policy."""

    def __init__(self, policy=(4672,)):
        super().__init__()
        self.net, self.shape = lc0_network(), policy
        order, ours, theirs = np.zeros(1858, int), lc0_convolution_table(), lc0_table()
        order[theirs.sources[::-1]] = ours.sources[::-1]
        for a, b in zip(theirs.exceptions, ours.exceptions, strict=True):
            order[a.source] = b.source
        order[0] = ours.sources[2 * 7 * 64]  # a1b1, whose index the unused logits share.
        self.register_buffer("order", torch.from_numpy(order))

    def forward(self, planes):
        x = self.net.trunk(planes * self.net.scales)
        policy = self.net.policy(x)
        if self.shape == (1858,):
            policy = policy[:, self.order]
        elif self.shape != (80, 8, 8):
            policy = by_table(policy, planes, lc0_convolution_table()).reshape(-1, 73, 8, 8)
            policy = policy.movedim(1, -1) if self.shape[-1] == 73 else policy
        return policy.reshape(-1, *self.shape), self.net.value(x)


def message(**fields):
    """Encode a protocol buffer. A field is `f7=value`, and a list repeats it."""
    encoded = b""
    for name, values in fields.items():
        for value in values if isinstance(values, list) else [values]:
            key = int(name[1:]) << 3
            if isinstance(value, int):
                encoded += _varint(key) + _varint(value)
            elif isinstance(value, float):
                encoded += _varint(key | 5) + struct.pack("<f", value)
            elif value is not None:
                encoded += _varint(key | 2) + _varint(len(value)) + value
    return encoded


def _varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def lc0_bytes(inputs=1, body=4, policy=2, value=2, activation=0, steps=None, **fields):
    stated = message(f1=inputs, f3=body, f4=policy, f5=value, f7=activation)
    head = message(f3=message(f1=0, f2=21, f3=0), f4=message(f1=1, f2=stated))
    return b"\x0d\xc0\x01\x00\x00" + head + message(f5=steps and message(f1=steps), **fields)


def write_random(path, encoding=1, has_se=True, more=None, **stated):
    """Write a network of 2 blocks of 16 channels. Its numbers fit each of the four encodings."""
    rng = np.random.default_rng(0)

    def array(count, unit, low=-7):
        steps = rng.integers(16, size=count)
        numbers = ((low + steps) * unit).astype("<f4")
        data = {
            1: (steps * 4369).astype("<u2"),
            2: numbers.astype("<f2"),
            3: (numbers.view("<u4") >> 16).astype("<u2"),
            4: numbers,
        }.get(encoding, numbers)
        return message(f1=low * unit, f2=(low + 15) * unit, f3=data.tobytes(), f4=encoding)

    def matrix(inputs, outputs):
        return array(inputs * outputs, 2.0 ** -round(2.5 + np.log2(inputs) / 2), low=-7.5)

    def convolution(inputs, outputs, side):
        bias, mean, beta = (array(outputs, 1 / 64) for _ in range(3))
        variance, gamma = (array(outputs, 1 / 16, low=10) for _ in range(2))
        filters = matrix(inputs * side**2, outputs)
        return message(f1=filters, f2=bias, f3=mean, f4=variance, f5=gamma, f6=beta)

    def dense(field, inputs, outputs):
        return {f"f{field}": matrix(inputs, outputs), f"f{field + 1}": array(outputs, 1 / 64)}

    def block():
        excitation = message(**dense(1, 16, 4), **dense(3, 4, 32)) if has_se else None
        return message(f1=convolution(16, 16, 3), f2=convolution(16, 16, 3), f3=excitation)

    weights = {"f1": convolution(112, 16, 3), "f2": [block(), block()], "f6": convolution(16, 8, 1)}
    weights |= dense(7, 512, 16) | dense(9, 16, 3 if stated.get("value", 2) == 2 else 1)
    if stated.get("policy", 2) == 2:
        weights |= {"f11": convolution(16, 16, 3), "f3": convolution(16, 80, 3)}
    else:
        weights |= {"f3": convolution(16, 2, 1), **dense(4, 128, 1858)}
    weights |= {"f12": convolution(16, 2, 1), **dense(13, 128, 8), **dense(15, 8, 1)}  # Moves left.
    data = lc0_bytes(**stated, f10=message(**weights | (more or {})))
    path.write_bytes(gzip.compress(data, 1) if path.suffix == ".gz" else data)
    return path

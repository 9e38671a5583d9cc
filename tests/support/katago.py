"""The live KataGo engine as an oracle, and random networks in its file format."""

import json
from contextlib import closing, contextmanager
from dataclasses import asdict

import numpy as np

from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.protocol import presets
from goleague.selfplay.games.go.protocol.gtp_process import GtpProcess
from goleague.selfplay.games.go.rules.coords import to_vertex
from goleague.selfplay.networks import evaluation
from support import program

TOLERANCE = {"policy": 5e-5, "win": 1e-4, "lead": 5e-3, "ownership": 3e-4}


class Oracle:
    def __init__(self, gtp):
        self.ask = lambda command: gtp.ask(command, 120)

    def set_up(self, game):
        rules = game.rules
        spec = {
            "ko": rules.ko.upper(),
            "scoring": "AREA",
            "tax": "NONE",
            "suicide": rules.suicide,
            "hasButton": False,
            "whiteHandicapBonus": "0",
            "friendlyPassOk": False,
        }
        self.ask(f"boardsize {rules.size}")
        self.ask("clear_board")
        self.ask(f"kata-set-rules {json.dumps(spec)}")
        self.ask(f"komi {rules.komi}")
        for number, move in enumerate(game.moves):
            self.ask(f"play {'bw'[number % 2]} {to_vertex(move, rules.size)}")

    def raw(self, symmetry=0):
        """The reply to `kata-raw-nn`, in the layout of the reference file."""
        fields = {}
        for word in self.ask(f"kata-raw-nn {symmetry}").split():
            if word[0].isalpha() and word != "NAN":
                values = fields[word] = []
            else:
                values.append(None if word == "NAN" else float(word))
        return {key: values if len(values) > 1 else values[0] for key, values in fields.items()}


@contextmanager
def oracle(network, engine=None, more_settings=()):
    config = presets.__file__.replace("presets.py", "katago.cfg")
    settings = [
        "koRule=POSITIONAL,multiStoneSuicideLegal=false,maxVisits=1,allowResignation=false",
        "rootPolicyOptimism=0,policyOptimism=0,nnMaxBatchSize=1",
        *more_settings,
    ]
    command = [engine or program("katago"), "gtp", "-model", str(network), "-config", config]
    with closing(GtpProcess([*command, "-override-config", ",".join(settings)])) as gtp:
        yield Oracle(gtp)


def evaluate_state(network, state):
    return evaluation.evaluate_state(network, Go(**asdict(state.rules)), state)


def differences(ours, theirs, size):
    """Return the largest difference in each output between an `Evaluation` and KataGo's reply."""
    sign = 1 if ours.to_play == "W" else -1
    chances = enumerate([*theirs["policy"], theirs["policyPass"]])
    policy = {to_vertex(move, size): p for move, p in chances if p is not None}
    assert ours.policy.keys() == policy.keys()
    ownership = sign * np.array(list(ours.ownership.values()))
    return {
        "policy": max(abs(ours.policy[v] - policy[v]) for v in policy),
        "win": abs(ours.win - theirs["whiteWin" if sign > 0 else "whiteLoss"]),
        "lead": abs(sign * ours.lead - theirs["whiteLead"]),
        "ownership": np.abs(ownership - theirs["whiteOwnership"]).max(),
    }


def assert_agrees(ours, theirs, size, tolerance=TOLERANCE):
    for output, difference in differences(ours, theirs, size).items():
        assert difference <= tolerance[output], output


class RandomNetwork:
    """Writes a small network with every kind of convolutional block."""

    def __init__(self, version, binary=True, extras=(0,) * 8, block="ordinary_block"):
        self.version, self.binary, self.parts = version, binary, []
        self.rng = np.random.default_rng(version)
        self.words("random-net", version, 22, 19)
        if version >= 13:
            self.words(20, 20, 20, 17, 40, 0.25, 30)
        if version >= 15:
            self.words(*extras)
        self.trunk(block)
        self.heads()

    def __bytes__(self):
        return b"\n".join(self.parts) + b"\n"

    def words(self, *words):
        self.parts += [str(word).encode() for word in words]

    def array(self, count, low, high):
        values = self.rng.uniform(low, high, count).astype("<f4")
        text = " ".join(f"{value:.8e}" for value in values).encode()
        self.parts.append(b"@BIN@" + values.tobytes() if self.binary else text)

    def conv(self, kernel, inputs, outputs):
        self.words("conv", kernel, kernel, inputs, outputs, 1, 1)
        bound = 2 / kernel / inputs**0.5
        self.array(kernel * kernel * inputs * outputs, -bound, bound)

    def linear(self, inputs, outputs, bias=False, gain=1):
        self.words("linear", inputs, outputs)
        self.array(inputs * outputs, -gain * inputs**-0.5, gain * inputs**-0.5)
        if bias:
            self.words("bias", outputs)
            self.array(outputs, -0.3, 0.3)

    def activation(self):
        self.words("act")
        if self.version >= 11:
            kinds = ["RELU", "MISH", *["SILU"] * (self.version >= 17)]
            self.words(f"ACTIVATION_{self.rng.choice(kinds)}")

    def norm_act(self, channels):
        has_scale = int(self.rng.integers(2))
        self.words("norm", channels, 0.01, has_scale, 1)
        for low, high in [(-0.3, 0.3), (0.5, 1.5), *[(0.5, 1.5)] * has_scale, (-0.3, 0.3)]:
            self.array(channels, low, high)
        self.activation()

    def ordinary(self, width, kind="ordinary_block"):
        self.words(kind, "block")
        self.norm_act(width)
        self.conv(3, width, 6)
        self.norm_act(6)
        self.conv(3, 6, width)

    def pooled_pair(self, kernel, width):
        self.conv(kernel, width, 4)
        self.conv(kernel, width, 4)
        self.norm_act(4)
        self.linear(12, 4)
        self.norm_act(4)

    def pooling(self, width):
        self.words("gpool_block", "block")
        self.norm_act(width)
        self.pooled_pair(3, width)
        self.conv(3, 4, width)

    def nested(self, *blocks):
        self.words("nested_bottleneck_block", "block", len(blocks))
        self.norm_act(8)
        self.conv(1, 8, 6)
        for block in blocks:
            block(6)
        self.norm_act(6)
        self.conv(1, 6, 8)

    def trunk(self, block):
        self.words("trunk", 3, 8, 6, 4, 4, 4, *[0] * (6 if self.version >= 15 else 0))
        self.conv(5, 22, 8)
        self.linear(19, 8)
        self.ordinary(8, block)
        self.pooling(8)
        self.nested(self.pooling, self.ordinary)
        self.norm_act(8)

    def policy_channels(self):
        return 1 if self.version < 12 else 2 if self.version < 16 else 4

    def heads(self):
        channels, is_17 = self.policy_channels(), self.version >= 17
        self.words("policy", *[channels, 0, 0, 0] * is_17)
        self.pooled_pair(1, 8)
        self.conv(1, 4, channels)
        if self.version >= 15:
            self.linear(12, 4, bias=True)
            self.activation()
        self.linear(4 if self.version >= 15 else 12, channels)
        self.words("value", *[0, 0, 0] * is_17)
        self.conv(1, 8, 4)
        self.norm_act(4)
        self.linear(12, 6, bias=True)
        self.activation()
        self.linear(6, 3, bias=True)
        self.linear(6, 4 if self.version == 8 else 6, bias=True)
        self.conv(1, 4, 1)

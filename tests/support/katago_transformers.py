"""Random networks with what KataGo 1.17 and 1.18 added, and their recorded outputs."""

from pathlib import Path

from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.state import GoState
from support.boards import play
from support.katago import RandomNetwork

RECORDED = Path(__file__).with_name("katago-1.18-outputs.json")


class RandomTransformer(RandomNetwork):
    """Writes transformer blocks, both in the trunk and inside a nested block."""

    def __init__(self, version=17, heads=(2, 2, 8, 8), rope="learnt", last_norm="batch", **rest):
        """`heads` has the numbers of heads and of key heads, and the widths of keys and values."""
        self.head_sizes, self.rope, self.last_norm = heads, rope, last_norm
        super().__init__(version, **rest)

    def policy_channels(self):
        return 2

    def trunk(self, block):
        self.words("trunk", 4, 8, 6, 4, 4, 4, int(self.last_norm != "batch"), *[0] * 5)
        self.conv(3, 22, 8)
        self.linear(19, 8)
        self.attention(8)
        self.feed_forward(8)
        self.ordinary(8, block)
        self.nested(self.attention, self.feed_forward)
        if self.last_norm == "batch":
            self.norm_act(8)
        else:
            self.words("last-norm", 8, 0.02, int(self.last_norm == "board"), 0)
            self.array(8, 0.5, 1.5)
            self.array(8, -0.3, 0.3)
            self.words("act", "ACTIVATION_SILU")  # KataGo's OpenCL backend refuses ReLU here.

    def rms_norm(self, width):
        self.words("rms-norm", width, 0.01)
        self.array(width, 0.5, 1.5)

    def attention(self, width):
        heads, key_heads, key_width, value_width = self.head_sizes
        flags = int(self.rope is not None), int(self.rope == "learnt")
        self.words("transformer_attention_block", "attention", *self.head_sizes, *flags)
        self.rms_norm(width)
        for outputs in (heads * key_width, key_heads * key_width, key_heads * value_width):
            self.linear(width, outputs, gain=3)  # With less, attention would be nearly uniform.
        self.linear(heads * value_width, width)
        if self.rope == "learnt":
            self.words("frequencies", key_heads, key_width // 2, 2)
            self.array(key_heads * key_width, -1, 1)
        elif self.rope == "fixed":
            self.words("theta", 100.0)

    def feed_forward(self, width):
        self.words("transformer_ffn_block", "feed-forward", width, 12, 1)
        self.rms_norm(width)
        self.linear(width, 12)
        self.linear(width, 12)
        self.linear(12, width)


NETWORKS = {
    "convolutions": RandomNetwork(17),
    "learnt-rope": RandomTransformer(last_norm="board"),
    "fixed-rope": RandomTransformer(rope="fixed", last_norm="point", binary=False),
    "no-rope": RandomTransformer(rope=None),
    "shared-keys": RandomTransformer(heads=(6, 2, 8, 4)),
    "odd-pairs": RandomTransformer(heads=(4, 2, 6, 8), rope="fixed"),
    "version-15": RandomTransformer(15, last_norm="board"),
    "suicide-area": RandomTransformer(extras=[0, 1] + [0] * 6),
    "territory-option": RandomTransformer(extras=[0, 0, 1] + [0] * 5),
}


def write_network(name, folder=Path()):
    path = folder / f"{name}.{'bin' if NETWORKS[name].binary else 'txt'}"
    path.write_bytes(bytes(NETWORKS[name]))
    return path


def recorded_state(position):
    return play(GoState(Go(**position["rules"])), position["moves"])

"""The choices that shape one of our own networks. Reading them needs no torch."""

from dataclasses import dataclass

from goleague.selfplay.core.checks import require_choice, require_range

ARCHITECTURES = ("dual-res", "sep-res", "dual-conv", "sep-conv")
INPUTS = ("alphago-zero", "katago", "alphago")


@dataclass(frozen=True)
class Architecture:
    blocks: int = 6
    """Of two convolutions each."""
    channels: int = 64
    architecture: str = "dual-res"
    """One tower (`dual`) or one a head (`sep`); with skip connections (`res`) or without."""
    inputs: str = "alphago-zero"
    pooling: bool = False
    """Whether the tower and the heads see the whole board through global pooling."""
    auxiliary: bool = False
    """Whether it also predicts the margin, and who will own each point."""

    def __post_init__(self) -> None:
        require_range("blocks", self.blocks, 0, 80)
        require_range("channels", self.channels, 1, 1024)
        require_choice("architecture", self.architecture, ARCHITECTURES)
        require_choice("inputs", self.inputs, INPUTS)

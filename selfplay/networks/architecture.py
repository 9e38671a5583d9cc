"""The choices that shape one of our own networks. Reading them needs no torch."""

from typing import Annotated

from goleague.selfplay.core.validation import OneOf, Range, validated

ARCHITECTURES = ("dual-res", "sep-res", "dual-conv", "sep-conv")


@validated
class Architecture:
    """Checkpoints store these fields by name."""

    blocks: Annotated[int, Range(0, 80)] = 6
    """Each has two convolutions."""
    channels: Annotated[int, Range(1, 1024)] = 64
    architecture: Annotated[str, OneOf(ARCHITECTURES)] = "dual-res"
    """One tower (`dual`) or one for each head (`sep`), with skip connections (`res`) or without."""
    inputs: str = "alphago-zero"
    """The name of one of the game's encoders."""
    pooling: bool = False
    """Whether the tower and the heads see the whole board through global pooling."""
    auxiliary: bool = False
    """Whether it also predicts the margin, and who will own each point."""

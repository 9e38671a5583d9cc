"""The choices that shape one of our own networks. Reading them needs no torch."""

from typing import Annotated

from goleague.selfplay.core.validation import OneOf, Range, validated

ARCHITECTURES = ("dual-res", "sep-res", "dual-conv", "sep-conv")


@validated
class Architecture:
    """The shape of one of our own networks. Checkpoints store these fields by name."""

    blocks: Annotated[int, Range(0, 80)] = 6
    """Each block has two convolutions."""
    channels: Annotated[int, Range(1, 1024)] = 64
    architecture: Annotated[str, OneOf(ARCHITECTURES)] = "dual-res"
    """The heads share a tower (`dual`) or not (`sep`), with skip connections (`res`) or without."""
    inputs: str = "alphago-zero"
    """This names one of the game's encoders."""
    pooling: bool = False
    """With this, the tower and the heads see the whole board through global pooling."""
    auxiliary: bool = False
    """With this, the network also predicts the margin and who will own each point, or material."""

"""The two sides of every game. Which of them moves first is the game's `first_side`."""

from typing import Literal, TypeAlias

BLACK, WHITE = 1, 2
COLOUR_NAMES = {BLACK: "Black", WHITE: "White"}

Winner: TypeAlias = Literal["B", "W", "draw"]

"""Put the logits of a network that numbers moves in its own way into the game's order."""

from functools import cache

import torch
from torch import Tensor

from goleague.selfplay.core.encoder import MoveTable
from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.networks.network import LOWEST_LOGIT


def by_table(logits: Tensor, planes: Tensor, table: MoveTable) -> Tensor:
    """It needs only constant indices, so it compiles with the network, and runs on any device."""
    order, exceptions = _indices(table, logits.shape[1], logits.device)
    if exceptions:
        usual, other = (logits[:, sources].clamp(min=LOWEST_LOGIT) for sources in exceptions[:2])
        one, zero = (planes[:, p, r, c].float() for p, r, c in (exceptions[2:5], exceptions[5:]))
        applies = one * (1 - zero)
        logits = torch.cat([logits, (1 - applies) * usual + applies * other], 1)
    return logits[:, order]


def by_position(logits: Tensor, sources: Tensor) -> Tensor:
    """`sources` is the last array of an encoder that `has_move_index`."""
    if (highest := int(sources.max())) >= logits.shape[1]:
        raise PlayerError(
            f"its policy has {logits.shape[1]} moves, and its move index gives {highest}.",
            "Mend the move index, which counts from 0.",
        )
    chosen = logits.gather(1, sources.long().clamp(min=0))
    return chosen.masked_fill(sources < 0, LOWEST_LOGIT)


@cache
def _indices(table: MoveTable, width: int, device: torch.device) -> tuple[Tensor, list[Tensor]]:
    """Return each logit's place among the network's and then the exceptions, and their columns."""
    order, rows = table.sources.copy(), []
    for place, (logit, source, if_one, if_zero) in enumerate(table.exceptions, start=width):
        rows.append((int(order[logit]), source, *if_one, *if_zero))
        order[logit] = place
    columns = [torch.tensor(column, device=device) for column in zip(*rows, strict=True)]
    return torch.tensor(order, device=device), columns

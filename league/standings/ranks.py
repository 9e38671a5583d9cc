"""Elo as kyu and dan, from one player whose rank the user knows."""

import re
from collections.abc import Mapping
from typing import Annotated

import polars as pl

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import Range, validated_call

ELO_A_RANK = 230.0  # Silver et al. (2016): about one amateur rank on KGS.
_WEAKEST, _STRONGEST = -29, 9  # 30 kyu and 9 dan, where 1 kyu is 0.


@validated_call
def with_ranks(
    players: pl.DataFrame, known: Mapping[str, str], elo_a_rank: Annotated[float, Range(10, 2000)]
) -> pl.DataFrame:
    """Add the column `rank`, which is null for those whom no games link to the known player."""
    if len(known) != 1:
        raise LeagueError("Give the rank of one player, as in --rank gnugo@level=1=6k.")
    ((name, rank),) = known.items()
    if (anchor := players.filter(name=name).drop_nulls("elo")).is_empty():
        raise LeagueError(f"--rank: no rated player is named {name!r}. Give a name from the table.")
    steps = _steps(rank) + (pl.col("elo") - anchor["elo"][0]) / elo_a_rank
    names = steps.round().cast(int).map_elements(_name, return_dtype=pl.String)
    return players.with_columns(rank=pl.when(pl.col("group") == anchor["group"][0]).then(names))


def _steps(rank: str) -> int:
    if found := re.fullmatch(r"([1-9][0-9]?) ?(k|kyu|d|dan)", str(rank).strip().lower()):
        steps = int(found[1]) if found[2].startswith("d") else 1 - int(found[1])
        if _WEAKEST <= steps <= _STRONGEST:
            return steps
    raise LeagueError(f"--rank: {rank!r} is not an amateur rank. Give one from 30k to 9d.")


def _name(steps: int) -> str:
    if not _WEAKEST <= steps <= _STRONGEST:
        return f"over {_name(_STRONGEST)}" if steps > 0 else f"under {_name(_WEAKEST)}"
    return f"{steps}d" if steps > 0 else f"{1 - steps}k"

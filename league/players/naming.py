"""The names under which players enter a league, where the user may have renamed some."""

from collections.abc import Mapping

from goleague.league.players.identity import assign_names
from goleague.league.store.writer import Writer


def names_in_league(wanted: Mapping[str, str], store: Writer) -> dict[str, str]:
    """Return by identity a name that no other player has. One that the user chose comes first."""
    given = store.given_names()
    return assign_names({it: given.get(it, name) for it, name in wanted.items()}, store.names())

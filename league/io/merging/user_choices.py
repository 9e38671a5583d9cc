"""Carry the names and the hiding that `league players` has set into a merged league."""

from collections.abc import Iterator, Mapping, Sequence

from goleague.league.io.merging.merge_input import Row


def adopt_choices(players: Sequence[Row], matches: Mapping[int, Row], known: Sequence[Row]) -> None:
    """Change the `known` rows that `matches` has for the players' ids.

    A player that either league hides is hidden. The merged league's own names come first.
    """
    taken = {row["name"] for row in known}
    for player in players:
        if match := matches.get(player["id"]):
            match["is_hidden"] = match["is_hidden"] or player["is_hidden"]
            if player["default_name"] and not match["default_name"] and player["name"] not in taken:
                match |= {"name": player["name"], "default_name": match["name"]}


def lost_names(players: Sequence[Row], names: Mapping[int, str]) -> Iterator[str]:
    """Tell of each name of the user's that differs from the player's in `names`, by id."""
    for player in players:
        if player["default_name"] and (name := names[player["id"]]) != player["name"]:
            yield (
                f"{player['name']} is named {name} in the merged league, where it or its name was "
                "already in use. `league players --rename` changes that."
            )

"""Stored leagues whose players have the ratings that a test asks for, without a game played."""

import json
from itertools import permutations
from pathlib import Path

from goleague.league.store.schema import PLAYED
from goleague.league.store.writer import write_league


def checkpoints(run, elos):
    """Return a run's players, which are 100 steps apart."""
    return [
        {"name": f"{run}/{100 * n}", "elo": elo, "role": "checkpoint", "run": run, "steps": 100 * n}
        for n, elo in enumerate(elos)
    ]


def baseline(name, elo, **identity):
    return {"name": name, "elo": elo, "role": "baseline", "identity": identity}


def rated_league(folder, *groups, games=10, reach=8):
    """In each group, a player has Black in `games` against each that is within `reach` places."""
    with write_league(Path(folder)) as league:
        league.save_settings({"size": 5})
        for group in groups:
            ranked = sorted(group, key=lambda player: player["elo"])
            ids = league.save_players([_row(player) for player in ranked])
            rows = []
            for black, white in permutations(range(len(ranked)), 2):
                lead = ranked[black]["elo"] - ranked[white]["elo"]
                wins = round(games / (1 + 10 ** (-lead / 400)))
                winners = ("B" * wins).ljust(games, "W") * (abs(black - white) <= reach)
                rows += [_game(ids[black], ids[white], *game) for game in enumerate(winners)]
            league.add_rows(rows)
    return Path(folder)


def _row(player):
    search = {"search": {"visits": 32.0}, "search_version": 1}
    identity = {"kind": "network", "weights": player["name"], **search}
    row = player | {"identity": json.dumps(identity | player.get("identity", {}))}
    return {key: value for key, value in row.items() if key != "elo"}


def _game(black, white, number, winner):
    rules = {"source": PLAYED, "size": 5, "komi": 7.5, "ko": "positional", "suicide": False}
    played = {"move_count": 1, "moves": bytes([number % 25, 0]), "fingerprint": number}
    return (
        rules | played | {"black": black, "white": white, "winner": winner, "ending": "resignation"}
    )

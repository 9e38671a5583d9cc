"""From settings to a line of players."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from goleague.league.identity import identify
from goleague.league.notation import Context, parse_command, parse_player
from goleague.league.pool import Checkpoint
from goleague.league.settings import Settings
from goleague.selfplay.errors import LeagueError
from goleague.selfplay.players.kinds import (
    EnginePlayer,
    NetworkPlayer,
    Player,
    Rehearsal,
    Weights,
)
from goleague.selfplay.players.presets import find_program


@dataclass(frozen=True)
class Entrant:
    name: str
    player: Player
    checkpoint: Checkpoint | None = None
    """None for a baseline."""
    rehearsal: Rehearsal | None = None

    @property
    def weights(self) -> Weights | None:
        return (
            self.player.weights if isinstance(self.player, NetworkPlayer | EnginePlayer) else None
        )

    @cached_property
    def identity(self) -> str:
        assert self.rehearsal
        return identify(self.player, self.rehearsal.version)

    def as_row(self) -> dict[str, Any]:
        row: dict[str, Any] = {"name": self.name, "identity": self.identity}
        if self.weights:
            row["path"] = str(self.weights.path.absolute()).encode(errors="replace").decode()
        if self.checkpoint:
            time = self.checkpoint.time
            row |= {"role": "checkpoint", "run": self.checkpoint.run, "time_source": time.source}
            row |= {"steps": time.steps, "training_games": time.games, "hours": time.hours}
            row["modified"] = time.modified
        return row


def baseline_texts(settings: Settings) -> list[str]:
    if settings.baseline or settings.engine:
        return [text for text in settings.baseline or () if text.lower() != "none"]
    return ["random", "rollout@visits=200", *(["gnugo@level=1"] if find_program("gnugo") else [])]


def candidates(
    settings: Settings, checkpoints: Sequence[Checkpoint], context: Context
) -> list[Entrant]:
    """The pool in training order, then the baselines, then the engines."""
    entrants = []
    template = settings.engine_template
    command = parse_command(template) if template else None
    for checkpoint in checkpoints:
        player: Player = NetworkPlayer(checkpoint.weights, context.search, context.loader)
        if template and command:
            player = EnginePlayer(command, template, context.timeout, checkpoint.weights)
        entrants.append(Entrant(checkpoint.name, player, checkpoint))
    engines = settings.engine or {}
    texts = [text for text in baseline_texts(settings) if text not in engines]
    entrants += [Entrant(*parse_player(text, context)) for text in texts]
    for name, text in engines.items():
        if not name.isprintable() or not name.strip():
            raise LeagueError(f"--engine needs a name, as in mine={text!r}.")
        entrants.append(Entrant(name, EnginePlayer(parse_command(text), text, context.timeout)))
    return entrants


def without_twins(entrants: Sequence[Entrant]) -> tuple[list[Entrant], dict[str, str]]:
    """One entrant for each identity, and the name that each of the others is a copy of."""
    kept: dict[str, Entrant] = {}
    twins = {}
    for entrant in entrants:
        first = kept.setdefault(entrant.identity, entrant)
        if first.name != entrant.name:
            twins[entrant.name] = first.name
    return list(kept.values()), twins

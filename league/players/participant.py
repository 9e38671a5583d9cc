"""From settings to a line of players."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import Any

from goleague.league.config import Settings
from goleague.league.players.identity import identify, loader_name
from goleague.league.players.notation import Context, parse_command, parse_player, with_options
from goleague.league.players.pool import Checkpoint
from goleague.league.players.pool_layout import PoolFilter
from goleague.league.players.step_names import compile_steps_regex
from goleague.league.store.schema import stored_path
from goleague.ratings import schedules
from goleague.ratings.units import Pair
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.protocol.presets import find_program
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE
from goleague.selfplay.players.specs import (
    EnginePlayer,
    NetworkPlayer,
    Player,
    PlayerCheck,
    Weights,
    weights_of,
)
from goleague.selfplay.search.params import SearchParams


@dataclass(frozen=True)
class Participant:
    name: str
    player: Player
    checkpoint: Checkpoint | None = None
    check: PlayerCheck | None = None
    series: str | None = None
    """The player that this is one budget of, in `league scale`."""
    is_copy: bool = False
    """The second side of a player's match against itself."""
    seniority: int | None = None
    """That of a player whom it supersedes. The most senior checkpoint is the reference."""
    is_guest: bool = False
    """It plays a match in a league that knows it, and leaves what is stored of it as it is."""

    is_challenger: bool = False
    """It meets every other player in a gauntlet."""

    @property
    def run(self) -> str | None:
        """The series that it belongs to. A baseline has none."""
        return self.checkpoint.run if self.checkpoint else self.series

    @cached_property
    def is_engine(self) -> bool:
        return isinstance(self.player, EnginePlayer)

    @property
    def weights(self) -> Weights | None:
        return weights_of(self.player)

    @cached_property
    def network(self) -> str | None:
        """The same for players who share their batches."""
        return self.player.weights.sha256 if isinstance(self.player, NetworkPlayer) else None

    @property
    def nbytes(self) -> int:
        return self.check.nbytes if self.check else 0

    @cached_property
    def identity(self) -> str:
        assert self.check
        version, signature = self.check.version, self.check.signature
        return identify(self.player, version, self.is_copy, signature=signature)

    def next_alternative(self) -> "Participant | None":
        """The same checkpoint, opened by another of its files, its prefix or its folder."""
        if not (self.checkpoint and (other := self.checkpoint.next_alternative())):
            return None
        assert isinstance(self.player, NetworkPlayer | EnginePlayer)
        return Participant(other.name, replace(self.player, weights=other.weights), other)

    def as_row(self, league: Path) -> dict[str, Any]:
        row: dict[str, Any] = {"name": self.name, "identity": self.identity}
        if self.is_guest:
            return row
        if self.weights:
            row["path"] = stored_path(self.weights.path, league)
            row["loader"] = loader_name(self.player)
        if self.seniority:
            row["seniority"] = self.seniority
        if self.checkpoint:
            time = self.checkpoint.time
            row |= {"role": "checkpoint", "run": self.checkpoint.run, "time_source": time.source}
            row |= {"steps": time.steps, "training_games": time.games, "hours": time.hours}
            row["modified"] = time.modified
        return row


def _context(settings: Settings, rules: Go) -> Context:
    search = with_options(SearchParams(settings.visits, settings.seconds), settings.search or "")
    if settings.resign is False:
        search = replace(search, resign=0.0)
    return Context(rules, search, settings.loader, settings.move_timeout, settings.engine or {})


def baseline_texts(settings: Settings) -> list[str]:
    """Each `--baseline`, then the name of each `--engine` that is not the referee."""
    engines = [name for name in settings.engine or {} if name != settings.referee]
    if not (settings.baseline or engines):
        return ["random", "rollout@visits=200", *["gnugo@level=1"] * bool(find_program("gnugo"))]
    texts = [text for text in settings.baseline or () if text not in engines]
    return [*(text for text in texts if text.lower() != "none"), *engines]


def from_notation(texts: Sequence[str], settings: Settings, rules: Go) -> list[Participant]:
    context = _context(settings, rules)
    return [Participant(*parse_player(text, context)) for text in texts]


def check_notation(texts: Sequence[str], settings: Settings) -> list[Participant]:
    """Mistakes should not wait for the workers, or leave a folder behind."""
    if settings.engine_template:
        parse_command(settings.engine_template)
    if settings.book is not None and not Path(settings.book).expanduser().exists():
        raise LeagueError(f"The book {settings.book} does not exist. Give an SGF file or folder.")
    from_notation([settings.referee] if settings.referee else [], settings, Go(MAX_SIZE, 0))
    return from_notation(texts, settings, Go(MAX_SIZE, 0))


def pool_filter(settings: Settings) -> PoolFilter:
    regex = None if settings.steps_regex is None else compile_steps_regex(settings.steps_regex)
    return PoolFilter(settings.pattern, bool(settings.loader or settings.engine_template), regex)


def from_pool(
    checkpoints: Sequence[Checkpoint], settings: Settings, rules: Go
) -> list[Participant]:
    context, template = _context(settings, rules), settings.engine_template
    command = parse_command(template) if template else None
    participants = []
    for checkpoint in checkpoints:
        player: Player = NetworkPlayer(checkpoint.weights, context.search, context.loader)
        if template and command:
            player = EnginePlayer(command, template, context.timeout, checkpoint.weights)
        participants.append(Participant(checkpoint.name, player, checkpoint))
    return participants


def without_duplicates(
    participants: Sequence[Participant],
) -> tuple[list[Participant], dict[str, str]]:
    """One participant for each identity, and the name that each of the others is a copy of."""
    kept: dict[str, Participant] = {}
    twins = {}
    for participant in participants:
        first = kept.setdefault(participant.identity, participant)
        if first.name != participant.name:
            twins[participant.name] = first.name
    return list(kept.values()), twins


def require_challengers(settings: Settings, participants: Sequence[Participant]) -> None:
    names = [participant.name for participant in participants]
    for name in settings.challenger or ():
        if name not in names:
            raise LeagueError(
                f"The challenger {name!r} is not among the players. Give a name such as {names[0]}."
            )


def pairings(line: Sequence[Participant], schedule: str) -> list[Pair]:
    """A fixed schedule, by places in the line."""
    baselines = [place for place, participant in enumerate(line) if participant.run is None]
    in_runs = [place for place, participant in enumerate(line) if participant.run is not None]
    runs = [list(run) for _, run in groupby(in_runs, lambda place: line[place].run)]
    if schedule == "gauntlet":
        named = [place for place, participant in enumerate(line) if participant.is_challenger]
        return schedules.gauntlet(named or [run[-1] for run in runs] or [0], range(len(line)))
    return (schedules.offset if schedule == "offset" else schedules.round_robin)(baselines, runs)

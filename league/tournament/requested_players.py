"""Who a command wants to play, before any of them has been checked."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from goleague.league.config import ENGINE_GAMES, Settings
from goleague.league.players.notation import PlayerDefaults, checkpoint_in, head_of
from goleague.league.players.participant import Participant, from_notation
from goleague.league.players.pool import Checkpoint, Pool
from goleague.league.players.pool_layout import PoolFilter
from goleague.league.tournament.pool_watcher import PoolWatcher
from goleague.selfplay.core.game import Game


class RequiredPlayer(NamedTuple):
    """A PLAYER without which the command cannot go on."""

    text: str
    series: str | None = None
    """The curve on which it is one point."""
    name: str | None = None
    """Replaces the name that the notation would give it."""


@dataclass(frozen=True, kw_only=True)
class RequestedPlayers:
    """Who is to play. A checkpoint of the pool or a baseline that cannot play is left out."""

    required: Sequence[RequiredPlayer] = ()
    pool: Pool | PoolWatcher | None = None
    baselines: Sequence[str] | None = ()
    """PLAYERs. None stands for the game's default baselines."""
    later: Sequence[str] = ()
    """PLAYERs like those that the command will add later. They are parsed to find mistakes."""
    engines: Mapping[str, str] = field(default_factory=dict)
    """The commands of engines that the command has made up, by name, beside the user's own."""
    engine_games: int = ENGINE_GAMES
    """How many games with an engine each worker plays at once, unless the user says."""

    @property
    def current_pool(self) -> Pool:
        """What the pool holds now."""
        return self.pool.pool if isinstance(self.pool, PoolWatcher) else self.pool or Pool([], {})

    @property
    def checkpoints(self) -> list[Checkpoint]:
        return self.current_pool.checkpoints

    def baselines_of(self, game: type[Game]) -> Sequence[str]:
        return game.default_baselines() if self.baselines is None else self.baselines

    @property
    def texts(self) -> list[str]:
        """The PLAYERs that the user has named: the required ones, and then the baselines."""
        return [*(player.text for player in self.required), *(self.baselines or ())]

    def named_checkpoints(self, game: type[Game]) -> list[Path]:
        """Return the files among the `texts`."""
        return [path for text in self.texts if (path := checkpoint_in(text, game))]

    def checkpoints_for_rules(self, game: type[Game]) -> list[Path]:
        """Return the files that decide the rules when there is no pool to decide them."""
        deciding = replace(self, baselines=()) if self.required else self
        return deciding.named_checkpoints(game) if self.pool is None else []

    def parse_required(self, game: Game, defaults: PlayerDefaults) -> list[Participant]:
        parsed = from_notation([player.text for player in self.required], game, defaults)
        return [
            replace(participant, name=player.name or participant.name, series=player.series)
            for participant, player in zip(parsed, self.required, strict=True)
        ]


def baseline_texts(
    baselines: Sequence[str], engines: Collection[str], referee: str | None
) -> list[str]:
    """Return each `--baseline` but `none`, and then each `--engine` that is not the referee.

    An engine that a baseline names with options plays only with those.
    """
    with_options = {head_of(text) for text in baselines if text not in engines}
    playing = [name for name in engines if name not in {referee, *with_options}]
    others = [text for text in baselines if text not in playing and text.lower() != "none"]
    return others + playing


def chosen_baselines(settings: Settings) -> list[str] | None:
    """Return None if the settings leave the choice open. `--baseline none` gives an empty list."""
    texts = baseline_texts(settings.baseline or (), settings.engine or {}, settings.referee)
    return texts if texts or settings.baseline else None


def pool_filter(settings: Settings) -> PoolFilter:
    return PoolFilter(settings.pattern, settings.opens_any_format, settings.steps_pattern)

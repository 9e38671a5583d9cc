"""What a league remembers from one command to the next."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, Self

from goleague.league.config import PlayOptions, StopRule
from goleague.league.players.pool import Checkpoint
from goleague.league.store.schema import restored_path, stored_path
from goleague.league.store.writer import Writer
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game


@dataclass(frozen=True)
class StoredSettings:
    """The choices in a league's `settings` table. They bind only once the league has a game."""

    game: Game | None = None
    options: PlayOptions = field(default_factory=PlayOptions)
    stop: StopRule = field(default_factory=StopRule)
    pool: Path | None = None
    """The absolute path of its folder of checkpoints."""
    is_komi_fixed: bool = True
    """A handicap game has a komi of its own, so only an even game fixes the league's."""

    @classmethod
    def load(cls, store: Writer) -> Self:
        if not (store.counted or store.has_handicap_games()):
            return cls()
        table = store.settings()
        rules = {name: table[name] for name in store.game.rule_names() if name in table}
        return cls(
            store.game.with_rules(**rules) if rules else None,
            PlayOptions(**{it.name: table.get(it.name) for it in fields(PlayOptions)}),
            StopRule(table.get("games"), table.get("precision")),
            Path(restored_path(table["pool"], store.folder)) if table.get("pool") else None,
            is_komi_fixed=bool(store.counted),
        )

    def save(self, store: Writer) -> None:
        table = asdict(self.options) | (self.game.rules if self.game else {})
        table |= {"games": self.stop.games, "precision": self.stop.precision}
        table["pool"] = self.pool and stored_path(self.pool, store.folder)
        if self.options.schedule == "gauntlet":  # It answers one question, so it is not repeated.
            del table["schedule"]
        store.save_settings(table)

    def rules_with(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        """Return the rules that are fixed already. Refuse any that contradicts the league's."""
        stored = self.game.rules if self.game else {}
        if not self.is_komi_fixed:
            stored.pop("komi", None)
        for name, value in asked.items():
            if stored.get(name, value) != value:
                raise LeagueError(
                    f"This league is played on {self.game}, so {name} cannot be {value}. Leave "
                    "that setting out, or start another league with --out."
                )
        return {**asked, **stored}

    def require_same_pool(
        self, pool: Path | None, checkpoints: Iterable[Checkpoint], store: Writer
    ) -> None:
        """Refuse a pool that shares only its folder's name with the league's. A pool may move."""
        if self.pool in (None, pool):
            return
        identities = "".join(store.names())
        if not any(checkpoint.weights.sha256 in identities for checkpoint in checkpoints):
            raise LeagueError(
                f"{store.folder} is the league of another pool, {self.pool}. Give --out a new "
                "folder, or that one to rate both pools together."
            )

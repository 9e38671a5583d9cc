"""What a league remembers from one run to the next."""

from collections.abc import Collection
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from goleague.league.config import Settings, league_folder
from goleague.league.players.pool import Pool
from goleague.league.store.schema import SUPERSEDED, restored_path, stored_path
from goleague.league.store.writer import Writer
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.games.go.game import Go

_RULES = ("size", "komi", "ko", "suicide")
REMEMBERED = (*_RULES, "visits", "seconds", "search", "resign", "schedule", "seed")


def recall(settings: Settings, pool: Pool, store: Writer) -> Settings:
    """Fill in what the league remembers, and refuse what contradicts its games."""
    known = store.settings() if store.counted else {}
    known_pool = known.get("pool") and Path(restored_path(known["pool"], store.folder))
    if settings.out is None and known_pool not in (None, _pool_path(settings)):
        identities = "".join(player.identity for player in store.players())
        if not any(checkpoint.weights.sha256 in identities for checkpoint in pool.checkpoints):
            raise LeagueError(
                f"{league_folder(settings)} is the league of another pool, {known_pool}. Give "
                "--out a new folder, or that one to rate both pools together."
            )
    for key in _RULES:
        if key in known and getattr(settings, key) not in (None, known[key]):
            raise LeagueError(
                f"This league is played on {Go(*(known[k] for k in _RULES))}, so {key} cannot "
                f"be {getattr(settings, key)}. Leave that setting out, or start another league "
                "with --out."
            )
    silent = [key for key in REMEMBERED if getattr(settings, key) is None]
    if settings.visits or settings.seconds:
        silent = [key for key in silent if key not in ("visits", "seconds")]
    if settings.challenger:
        silent = [key for key in silent if key != "schedule"]
    return replace(settings, **{key: known[key] for key in silent if key in known})


def grown_total(store: Writer, present: Collection[str], share: int, counted: int) -> int:
    """The remembered total, with a share more for each player who has not had one."""
    known = store.players()
    untried = set(present) - {player.identity for player in known if player.was_tried}
    newcomers = untried - {player.identity for player in known}
    remembered: int = store.settings()["games"]
    if counted < remembered:  # Those who were waiting have their share in it already.
        absent = [player for player in known if player.identity not in present]
        gone = [player for player in absent if not player.was_tried or player.role == SUPERSEDED]
        return remembered + share * max(0, len(newcomers) - len(gone))
    return counted + share * len(untried)


def to_remember(settings: Settings, rules: Go) -> dict[str, Any]:
    """What `recall` and `grown_total` will find next time."""
    given = {key: getattr(settings, key) for key in (*REMEMBERED, "games", "precision")}
    if settings.schedule == "gauntlet":  # It answers one question, and is no way to go on.
        del given["schedule"]
    pool = _pool_path(settings)
    return given | asdict(rules) | {"pool": pool and stored_path(pool, league_folder(settings))}


def _pool_path(settings: Settings) -> Path | None:
    return None if settings.pool is None else Path(settings.pool).expanduser().resolve()

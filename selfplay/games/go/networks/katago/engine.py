"""The command that makes KataGo's own engine play by a league's rules."""

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE, Rules
from goleague.selfplay.networks.formats import EngineOnlyNetwork

CONFIG = "{katago.cfg}"
"""In an engine's command, this stands for the path of our settings for KataGo."""
DEFAULT_VISITS = 32

_DEFAULT_RULES = Rules(MAX_SIZE, 7.5)


def katago_command(rules: Rules, visits: int, resign: bool) -> tuple[str, ...]:
    settings = {
        "koRule": rules.ko.upper(),
        "multiStoneSuicideLegal": str(rules.suicide).lower(),
        "maxVisits": visits,
        "allowResignation": str(resign).lower(),
        "searchRandSeed": "{seed}",
        "nnRandSeed": "{seed}",
    }
    return (
        *("katago", "gtp", "-model", "{checkpoint}", "-config", CONFIG),
        *("-override-config", ",".join(f"{key}={value}" for key, value in settings.items())),
    )


class UnsupportedNetwork(EngineOnlyNetwork):
    """One of KataGo's that only its own engine can run. The message has the command for that."""

    def __init__(
        self,
        what: str,
        rules: Rules = _DEFAULT_RULES,
        visits: int | None = None,
        resign: bool = True,
    ) -> None:
        self.what, visits = what, visits or DEFAULT_VISITS
        super().__init__(
            f"it is {what}, which league cannot run. Rate it through its own engine: one file as "
            f"the player katago@model=FILE,visits={visits}, or a pool with --engine-template "
            f"'{' '.join(katago_command(rules, visits, resign))}'."
        )

    def advised(self, game: Game, visits: int | None, resigns: bool) -> PlayerError:
        return UnsupportedNetwork(self.what, Rules(**game.rules), visits, resigns)

"""Command lines that make well-known engines play by a league's rules."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.programs import find_program, require_program
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE, Rules
from goleague.selfplay.networks.formats import EngineOnlyNetwork
from goleague.selfplay.players.specs import EnginePlayer, Weights
from goleague.selfplay.search.params import SearchParams

DEFAULT_VISITS = 32

_KATAGO_CONFIG = "{katago.cfg}"  # In a command, this stands for the path of our settings.
_DEFAULT_RULES = Rules(MAX_SIZE, 7.5)
_LEELAZ_PLAYS_ON = ("--resignpct", "0")


def with_local_paths(command: Sequence[str]) -> list[str]:
    """Return a command with this machine's paths, since a cluster's nodes may each differ."""
    config = str(Path(__file__).with_name("katago.cfg"))
    program, *arguments = (config if word == _KATAGO_CONFIG else word for word in command)
    return [find_program(program) or program, *arguments]


def gnugo(rules: Rules, timeout: float, level: int) -> EnginePlayer:
    require_program("gnugo")
    flags = ["--mode", "gtp", "--level", str(level), "--seed", "{seed}", "--chinese-rules"]
    flags += ["--capture-all-dead", "--never-resign"]
    flags += ["--simple-ko" if rules.ko == "simple" else f"--{rules.ko}-superko"]
    flags += ["--allow-suicide"] if rules.suicide else []
    return EnginePlayer(("gnugo", *flags), f"gnugo@level={level}", timeout)


def katago(
    rules: Rules,
    timeout: float,
    model: Weights,
    search: SearchParams,
    resign: bool,
    threads: int = 1,
) -> EnginePlayer:
    """Of the `search`, only its visits and its seconds count."""
    require_program("katago")
    command = _katago_command(rules, search, resign, threads)
    return EnginePlayer(command, _label("katago", search, resign, threads), timeout, model)


def leelaz(
    rules: Rules, timeout: float, model: Weights, search: SearchParams, resign: bool, threads: int
) -> EnginePlayer:
    """Return Leela Zero, which draws its first moves by their visits so that games differ."""
    require_program("leelaz")
    if rules.suicide or rules.ko != "positional":
        raise LeagueError("it knows only positional superko.", "Leave out --ko and --suicide.")
    flags = ["--gtp", "--cpu-only", "--noponder", "--timemanage", "off"]
    flags += ["--threads", str(threads), "--weights", "{checkpoint}"]
    flags += ["--visits", str(search.visits)]
    flags += ["--seed", "{seed}", "--randomcnt", str(rules.size), "--randomtemp", "0.5"]
    flags += [] if resign else _LEELAZ_PLAYS_ON
    label = _label("leelaz", search, resign, threads)
    return EnginePlayer(("leelaz", *flags), label, timeout, model)


def without_resignation(player: EnginePlayer) -> EnginePlayer:
    """Return a preset as one that never resigns. The user's own command stays as it is."""
    command = player.command
    if player.label.startswith("katago@"):
        command = tuple(it.replace("Resignation=true", "Resignation=false") for it in command)
    elif player.label.startswith("leelaz@") and _LEELAZ_PLAYS_ON[0] not in command:
        command += _LEELAZ_PLAYS_ON
    return replace(player, command=command)


def _label(program: str, search: SearchParams, resign: bool, threads: int) -> str:
    """It is part of the player's identity, so one thread is not mentioned."""
    options = {"visits": search.visits, "seconds": search.seconds, "resign": resign}
    options |= {"threads": threads} if threads > 1 else {}
    return f"{program}@" + ",".join(f"{k}={v}" for k, v in options.items() if v is not None)


def _katago_command(
    rules: Rules, search: SearchParams, resign: bool, threads: int = 1
) -> tuple[str, ...]:
    settings = {
        "koRule": rules.ko.upper(),
        "multiStoneSuicideLegal": str(rules.suicide).lower(),
        **({"maxVisits": search.visits} if search.visits else {}),
        **({"maxTime": search.seconds, "lagBuffer": 0} if search.seconds else {}),
        **(
            {"numSearchThreads": threads, "numEigenThreadsPerModel": threads} if threads > 1 else {}
        ),
        "allowResignation": str(resign).lower(),
        "searchRandSeed": "{seed}",
        "nnRandSeed": "{seed}",
    }
    return (
        *("katago", "gtp", "-model", "{checkpoint}", "-config", _KATAGO_CONFIG),
        *("-override-config", ",".join(f"{key}={value}" for key, value in settings.items())),
    )


class UnsupportedNetwork(EngineOnlyNetwork):
    """A KataGo network that only KataGo can run. The hint has the command for that."""

    def __init__(
        self,
        what: str,
        rules: Rules = _DEFAULT_RULES,
        visits: int | None = None,
        resign: bool = True,
    ) -> None:
        self.what, visits = what, visits or DEFAULT_VISITS
        super().__init__(
            f"it is {what}, which league cannot run.",
            f"Rate it through its own engine: one file as the player katago@model=FILE,visits="
            f"{visits}, or a pool with --engine-template "
            f"'{' '.join(_katago_command(rules, SearchParams(visits), resign))}'.",
        )

    def advised(self, game: Game, visits: int | None, resigns: bool) -> PlayerError:
        return UnsupportedNetwork(self.what, Rules(**game.rules), visits, resigns)

"""Command lines that make well-known engines play by a league's rules."""

from collections.abc import Sequence
from pathlib import Path

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.programs import find_program, require_program
from goleague.selfplay.games.go.networks.katago.engine import CONFIG, katago_command
from goleague.selfplay.games.go.rules.ruleset import Rules
from goleague.selfplay.players.specs import EnginePlayer, Weights


def located(command: Sequence[str]) -> list[str]:
    """With this machine's paths. A cluster's nodes may each have their own."""
    config = str(Path(__file__).with_name("katago.cfg"))
    program, *arguments = (config if word == CONFIG else word for word in command)
    return [find_program(program) or program, *arguments]


def gnugo(rules: Rules, timeout: float, level: int) -> EnginePlayer:
    require_program("gnugo")
    flags = ["--mode", "gtp", "--level", str(level), "--seed", "{seed}", "--chinese-rules"]
    flags += ["--capture-all-dead", "--never-resign"]
    flags += ["--simple-ko" if rules.ko == "simple" else f"--{rules.ko}-superko"]
    flags += ["--allow-suicide"] if rules.suicide else []
    return EnginePlayer(("gnugo", *flags), f"gnugo@level={level}", timeout)


def katago(rules: Rules, timeout: float, model: Weights, visits: int, resign: bool) -> EnginePlayer:
    require_program("katago")
    command = katago_command(rules, visits, resign)
    return EnginePlayer(command, f"katago@visits={visits},resign={resign}", timeout, model)


def leelaz(rules: Rules, timeout: float, model: Weights, visits: int, resign: bool) -> EnginePlayer:
    """Its rules are fixed. Its first moves are drawn by their visits, or games would repeat."""
    require_program("leelaz")
    if rules.suicide or rules.ko != "positional":
        raise LeagueError("it knows only positional superko. Leave out --ko and --suicide.")
    flags = ["--gtp", "--cpu-only", "--quiet", "--noponder", "--timemanage", "off"]
    flags += ["--threads", "1", "--weights", "{checkpoint}", "--visits", str(visits)]
    flags += ["--seed", "{seed}", "--randomcnt", str(rules.size), "--randomtemp", "0.5"]
    flags += [] if resign else ["--resignpct", "0"]
    label = f"leelaz@visits={visits},resign={resign}"
    return EnginePlayer(("leelaz", *flags), label, timeout, model)

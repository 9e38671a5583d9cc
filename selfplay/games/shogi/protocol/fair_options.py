"""The options that give every USI engine one thread, a small table, no book and all of its time."""

from collections.abc import Mapping

from goleague.selfplay.players.uci.declared_options import UciOption

_FAIR: Mapping[str, int | str] = {
    "Threads": 1,
    "USI_Hash": 16,
    "USI_Ponder": "false",
    "Ponder": "false",
    "USI_OwnBook": "false",
    "OwnBook": "false",
    # GPS Shogi's.
    "Thread": 1,
    "BookDepth": 0,
    # YaneuraOu's. Its defaults are for a server that counts whole seconds.
    "BookFile": "no_book",
    "EnteringKingRule": "CSARule27",
    "MinimumThinkingTime": 1,
    "NetworkDelay": 0,
    "NetworkDelay2": 0,
    "RoundUpToFullSecond": "false",
}
_OTHER_NAMES = {
    "hash": ("USI_Hash",),
    "usi_hash": ("Hash",),
    "threads": ("Thread",),
    "skill level": ("Skill_Level", "SkillLevel"),
}


def fair_options(
    declared: Mapping[str, UciOption], wanted: Mapping[str, int | str] = _FAIR
) -> dict[str, str]:
    """Return those of the wanted settings that an engine has. A number is brought into range."""
    options = {}
    for name, value in wanted.items():
        if not (option := declared.get(name.lower())):
            continue
        if isinstance(value, int) and option.kind == "spin":
            low, high = option.bounds or (value, value)
            options[name] = str(min(max(low, value), high))
        elif value in (("true", "false") if option.kind == "check" else option.choices):
            options[name] = str(value)
    return options


def declared_name(name: str, declared: Mapping[str, UciOption]) -> str:
    """Return an engine's own name for an option that engines call by several."""
    names = (name, *_OTHER_NAMES.get(name.lower(), ()))
    return next((it for it in names if it.lower() in declared), name)

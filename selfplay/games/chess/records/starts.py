"""The tags that say from which position, and in which variant, a game begins."""

import re
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

from goleague.selfplay.games.chess.rules.fen import format_fen, is_chess960, parse_fen
from goleague.selfplay.games.chess.rules.notation import START_FEN

_ORDINARY = re.compile(
    r"(standard|normal|classic(al)?|orthodox|odds)?(chess)?|fromposition|position|setup|thematic"
)
_CHESS960 = re.compile(
    r"(chess)?960|(double)?fisc?herr?andom(chess)?|d?frc|freestyle(chess)?|wildfr"
)
_KNOWN_TO_ALL = ("Standard", "From Position")


@lru_cache(64)
def is_playable(variant: str) -> bool:
    return bool(_ORDINARY.fullmatch(_letters(variant)) or _CHESS960.fullmatch(_letters(variant)))


def _letters(variant: str) -> str:
    return re.sub(r"[\W_]", "", variant.lower())


@lru_cache(4096)
def start_of(fen: str) -> str | None:
    """Return a FEN tag as records hold it. Raises ValueError, with the reason, for a bad one.

    Editors leave in rights to castle or take en passant that the board rules out. They are dropped.
    """
    try:
        board = parse_fen(fen)
    except ValueError:
        board = parse_fen(_with_possible_rights(fen))
    return None if (start := format_fen(board)) == START_FEN else start


def _with_possible_rights(fen: str) -> str:
    if not 2 <= len(fields := fen.split()) <= 6:
        return fen
    castling, passed = [*fields[2:4], "-", "-"][:2]

    def allows(rights: str) -> bool:
        with suppress(ValueError):
            return parse_fen(f"{fields[0]} {fields[1]} {rights}") is not None
        return False

    castling = "".join(right for right in castling[:4] if allows(f"{right} -")) or "-"
    return " ".join([*fields[:2], castling, passed if allows(f"- {passed}") else "-", *fields[4:]])


def start_tags(start: str | None, info: Mapping[str, str]) -> dict[str, str]:
    """Return Variant, SetUp and FEN, as far as they are needed, in spellings that all can read."""
    variant = info.get("Variant", "")
    if _CHESS960.fullmatch(_letters(variant)) or (start and is_chess960(parse_fen(start))):
        return {"Variant": "Chess960", "SetUp": "1", "FEN": start or START_FEN}
    tags = {"Variant": variant} if variant in _KNOWN_TO_ALL else {}
    return tags | {"SetUp": "1", "FEN": start} if start else tags

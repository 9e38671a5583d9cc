"""How a game ended, as PGN says it: in its result, its Termination tag and its last comment."""

import re

from goleague.selfplay.core.colours import Winner

RESULTS: dict[Winner | None, str] = {"W": "1-0", "B": "0-1", "draw": "1/2-1/2", None: "*"}

_WINNERS: dict[str, Winner | None] = {
    **{text: winner for winner, text in RESULTS.items()},
    **{"1:0": "W", "0:1": "B", "½-½": "draw", "½:½": "draw", "1/2": "draw", "1/2:1/2": "draw"},
}
_SIGNS = {
    "move cap": r"move cap|max(imal|imum)? (moves|game length)",
    "time": r"time forfeit|(loses|lost|wins|won|forfeits) on time|timeout",
    "forfeit": r"forfeit|illegal move|rules infraction|abandon|disconnect|stall(s|ed)",
    "adjudication": r"adjudicat",
    "resignation": r"resign(s|ed|ation)",
    "agreement": r"by (mutual )?agreement|draw agreed",
}
_PATTERNS = {ending: re.compile(signs) for ending, signs in _SIGNS.items()}
_ANY_SIGN = re.compile("|".join(_SIGNS.values()))
_ONLY_DRAWN, _NEVER_DRAWN = ("move cap", "agreement"), ("forfeit", "resignation")
_TERMINATIONS = {
    "time": "time forfeit",
    "forfeit": "rules infraction",
    "adjudication": "adjudication",
    "move cap": "adjudication",
    "void": "unterminated",
}
_WINS = {
    "checkmate": "{winner} mates",
    "resignation": "{loser} resigns",
    "time": "{loser} loses on time",
    "forfeit": "{loser} forfeits",
    "adjudication": "{winner} wins by adjudication",
}
_DRAWS = {
    "repetition": "3-fold repetition",
    "fifty moves": "fifty moves rule",
    "insufficient material": "insufficient mating material",
    "time": "timeout vs insufficient material",
    "move cap": "adjudication at the move cap",
}


def is_result(text: str) -> bool:
    return _plain(text) in _WINNERS


def winner_in(text: str) -> Winner | None:
    return _WINNERS.get(text) or _WINNERS.get(_plain(text))


def _plain(text: str) -> str:
    return text.replace(" ", "").replace("–", "-").replace("—", "-").rstrip(".")


def ending_in(termination: str, comment: str, winner: Winner) -> str:
    """Return the ending of a game that its last position does not explain."""
    if _ANY_SIGN.search(words := f"{termination} {' '.join(comment.split())}".lower()):
        impossible = _NEVER_DRAWN if winner == "draw" else _ONLY_DRAWN
        for ending, pattern in _PATTERNS.items():
            if ending not in impossible and pattern.search(words):
                return ending
    return "resignation" if termination.lower() == "normal" and winner != "draw" else "unknown"


def termination_of(ending: str) -> str | None:
    return None if ending == "unknown" else _TERMINATIONS.get(ending, "normal")


def describe_ending(ending: str, winner: Winner | None) -> str:
    """Return the words that fastchess has for it, or nothing if it is unknown."""
    if winner == "draw" and ending != "unknown":
        return f"Draw by {_DRAWS.get(ending, ending)}"
    sides = ("White", "Black") if winner == "W" else ("Black", "White")
    return _WINS.get(ending, "").format(winner=sides[0], loser=sides[1]) if winner else ""

"""Finds the openings that a user asks for: by a set's name, a code, moves or a name."""

import re
import unicodedata
from collections.abc import Sequence

from goleague.analysis.game_analysis import GameAnalysis
from goleague.analysis.named_positions import NAMED_MOVES, NamedOpening
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game_record import Array


def find_openings(
    analysis: GameAnalysis, texts: Sequence[str], reached: Array
) -> list[NamedOpening]:
    """Where several positions fit a code or a name, take the one that is `reached` most.

    Of several texts that lead to one position, the first is kept.
    """
    openings = [opening for text in texts for opening in _find(analysis, text.strip(), reached)]
    keys = analysis.named_positions().keys_after([opening.moves for opening in openings]).tolist()
    return [opening for n, opening in enumerate(openings) if keys[n] not in keys[:n]]


def _find(analysis: GameAnalysis, text: str, reached: Array) -> Sequence[NamedOpening]:
    table, fault = analysis.named_positions(), "It has no move."
    if text.lower() in table.sets:
        return table.sets[text.lower()]
    try:
        moves = tuple(analysis.read_line(text)[0])
    except LeagueError as error:
        moves, fault = (), error.message
    if len(moves) > NAMED_MOVES:
        raise LeagueError(f"An opening has at most {NAMED_MOVES} moves, not {len(moves):,}.")
    if moves:
        return [table.of_line(moves)[0]]
    if fitting := openings_called(table.openings, text):
        exact = [n for n in fitting if _plain(table.openings[n].name) == _plain(text)]
        best = max(exact or fitting, key=lambda n: (reached[n], -len(table.openings[n].moves)))
        return [table.openings[best]]
    example = table.openings[int(reached.argmax())]
    code = f"a code such as {example.eco}, " * bool(example.eco)
    raise LeagueError(
        f"No opening has {'the code or ' * bool(code)}the name {text[:60]!r}. {fault}",
        f"Give --opening {code}a name such as {example.name!r}, legal moves, "
        f"or {' or '.join(table.sets)}.",
    )


def openings_called(openings: Sequence[NamedOpening], text: str) -> list[int]:
    """Return the indices of those with a code, or else with a name that begins so or has the words.

    So the name of an opening also gives all its variations.
    """
    if not (words := _plain(text)).strip():
        return []
    names = [_plain(opening.name) for opening in openings]
    fits = (
        [_plain(str(opening)).startswith(words) for opening in openings],
        [name.startswith(words) for name in names],
        [words in name for name in names],
    )
    return next(([n for n, fit in enumerate(mask) if fit] for mask in fits if any(mask)), [])


def _plain(text: str) -> str:
    """Return the words between spaces, without case, accents, punctuation or British spelling."""
    letters = unicodedata.normalize("NFKD", text.lower()).encode("ascii", "ignore").decode()
    words = re.findall(r"\w+", letters.replace("'", "").replace("defence", "defense"))
    return f" {' '.join(words)} "

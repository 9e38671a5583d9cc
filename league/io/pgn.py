"""Read the results in a PGN file, as BayesElo and Ordo do. The moves may be of any game."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from goleague.selfplay.core.errors import LeagueError

_TOKEN = re.compile(
    r"""
      \[[ \t]*(?P<tag>\w+)[ \t]*["“](?P<value>(?:[^\\\n]|\\.)*?)["”][ \t]*\]
    | (?P<comment>\{[^}]*+\}|;.*|^%.*)
    | (?P<unclosed>\{)
    | (?<![\w/-])(?P<ending>1[-–]0|0[-–]1|1/2[-–]1/2|½[-–]½|\*)(?![\w/-])
    """,
    re.VERBOSE | re.MULTILINE,
)
_PLAYER_TAG = re.compile(
    r'(?:^|\])[ \t]*\[[ \t]*(White|Black)[ \t]+["“]', re.IGNORECASE | re.MULTILINE
)
_BLACKS_SCORES = {"1-0": 0.0, "0-1": 1.0, "1/2-1/2": 0.5, "½-½": 0.5, "1/2": 0.5}
_TAGS = ("white", "black", "result")
_SCHEMA = {"line": int, "black": str, "white": str, "result": str, "score": float, "has_end": bool}
_VARIANT = re.compile(r'\[Variant[ \t]+"([^"\n]*)"')
_USUAL_VARIANTS = ("", "?", "standard", "normal", "chess", "from position")


def is_pgn(path: Path, text: str) -> bool:
    return path.suffix.lower() == ".pgn" or bool(_PLAYER_TAG.search(text, endpos=20_000))


def read_pgn(path: Path, text: str) -> pl.DataFrame:
    """Return each game's `line`, `black`, `white`, `result`, Black's `score` and `is_repeat`.

    In PGN, 1-0 is White's win. `has_end` tells whether a result follows the moves.
    """
    rows: list[tuple[int, str, str, str, float | None, bool]] = []
    for line, game in _games(path, text):
        black, white = (game.get(side, "").strip("?") and game[side] for side in ("black", "white"))
        said = {re.sub(r"\s", "", game.get(key, "")).replace("–", "-") for key in ("result", "end")}
        scores = {_BLACKS_SCORES.get(result) for result in said - {"", "*", "?"}}
        if not (black and white):
            rows.append((line, black, white, "a player has no name", None, "end" in game))
        else:
            result = " and ".join(sorted(said - {""}))
            score = scores.pop() if len(scores) == 1 else None
            rows.append((line, black, white, result, score, "end" in game))
    return pl.DataFrame(rows, _SCHEMA, orient="row").with_columns(is_repeat=False)


def pgn_warnings(path: Path, text: str, games: pl.DataFrame) -> Iterator[str]:
    """Say if the `games` that `read_pgn` found in a text are cut short, or of several variants."""
    if games["has_end"].tail(2).to_list() == [True, False]:
        yield (
            f"{path} may be cut short: its last game, on line {games['line'][-1]}, has no result "
            "after its moves, so only its tags count."
        )
    tags = (name.strip().capitalize()[:40] for name in _VARIANT.findall(text))
    variants = Counter(name for name in tags if name.lower() not in _USUAL_VARIANTS)
    if variants and max(variants.values()) < len(games):
        counts = ", ".join(f"{count:,} of {name}" for name, count in variants.most_common(5))
        yield (
            f"{path} mixes variants, which are rated in one table: among its {len(games):,} games "
            f"are {counts}. Put each variant in a file of its own to rate them apart."
        )


def _games(path: Path, text: str) -> Iterator[tuple[int, dict[str, str]]]:
    """Yield each game's first line and its tags. The tag `end` is the result after its moves."""
    game: dict[str, str] = {}
    line, counted, first_line = 1, 0, 1
    for token in _TOKEN.finditer(text):
        if token["ending"] and game:
            game["end"] = token["ending"]
        elif token["unclosed"] or (tag := (token["tag"] or "").lower()) in _TAGS:
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            if token["unclosed"]:
                raise LeagueError(f"{path}, line {line}: a comment is never closed. Add its }}.")
            if tag in game or "end" in game:
                yield first_line, game
                game = {}
            first_line = first_line if game else line
            game[tag] = " ".join(re.sub(r'\\(["\\])', r"\1", token["value"]).split())
    if game:
        yield first_line, game

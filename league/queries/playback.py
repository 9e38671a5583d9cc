"""All that the viewer in the browser needs to step through a game."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from goleague.analysis.diagram import Diagram
from goleague.analysis.formatting import counted
from goleague.analysis.game_analysis import GameAnalysis
from goleague.league.queries.game_terms import side_names
from goleague.selfplay.core.colours import COLOUR_NAMES
from goleague.selfplay.core.game_record import GameRecord, chance, describe_note
from goleague.selfplay.core.scores import win_of

_TICK_STEPS, _MOST_TICKS = (2, 5, 10, 20, 50, 100, 500, 2000, 10_000), 8
_PAWN_TICKS = (-0.75, -0.25, 0, 0.25, 0.75)  # Of the game's `pawn_scale`.


def playback(analysis: GameAnalysis, record: GameRecord) -> dict[str, Any]:
    """Successive diagrams share most of their shapes, so each shape is sent once, in `shapes`.

    `toggles` lists for each position the indices of the shapes that appear or disappear, and
    `flipped` does so for the board as the other side sees it. A turn's `score` is that of the side
    that begins a game.
    """
    game, diagrams, indices = analysis.game, list(analysis.diagrams(record)), dict[str, int]()
    toggles = _toggles(diagrams, indices)
    flipped = _toggles(analysis.flipped_diagrams(record) or (), indices)
    turns = list(_turns(analysis, record))
    return {
        "svg": replace(diagrams[0], shapes=[]).svg,
        "shapes": list(indices),
        "toggles": toggles,
        "flipped": flipped,
        "unit": "Ply" if analysis.counts_plies else "Move",
        "turns": turns,
        "graph": _graph(analysis, turns),
        "notation": game.start_notation,
        "positions": _written_positions(analysis, record) if game.start_notation else [],
    }


def _toggles(diagrams: Iterable[Diagram], indices: dict[str, int]) -> list[list[int]]:
    """New shapes are added to `indices`."""
    toggles, shown = [], set[str]()
    for diagram in diagrams:
        added = [shape for shape in dict.fromkeys(diagram.shapes) if shape not in shown]
        removed = shown.difference(diagram.shapes)
        toggles.append([indices.setdefault(shape, len(indices)) for shape in (*added, *removed)])
        shown = set(diagram.shapes)
    return toggles


def _written_positions(analysis: GameAnalysis, record: GameRecord) -> list[str]:
    replay = analysis.replay(record, "The game")
    return [replay.describe(index) for index in range(len(record.moves) + 1)]


def _turns(analysis: GameAnalysis, record: GameRecord) -> Iterator[dict[str, Any]]:
    """Only moves in a notation for people have a `number`, and then they are listed."""
    texts, numbers = analysis.move_texts(record), analysis.move_numbers(record)
    for index, colour in enumerate(record.colours.tolist()):
        side, text, number = COLOUR_NAMES[colour], texts[index], numbers[index]
        turn: dict[str, Any] = {"side": side, "title": f"{side} {text}"}
        if analysis.notation:
            turn |= {"number": number, "text": text}
            turn |= {"title": f"{number} {text}"} if analysis.counts_plies else {}
            turn |= {"note": "From the opening book."} if index < record.book_moves else {}
        if record.notes is not None:
            turn |= _evaluation(analysis, record.notes[index], colour)
        yield turn


def _evaluation(analysis: GameAnalysis, note: Any, colour: int) -> dict[str, Any]:
    """An engine's score in pawns is drawn as such, whatever chances it gives besides."""
    win, lead, draw = (float(note[name]) for name in ("win", "lead", "draw"))
    game, marks = analysis.game, dict[str, Any]()
    is_first = colour == game.first_side
    if note["mate"]:
        win, marks = float(note["mate"] > 0), {"isMate": True}
    elif not (game.has_margin or math.isnan(lead)):
        win, marks = float(win_of(lead, game.pawn_scale)), {"hasPawns": True}
    elif not math.isnan(draw):
        marks = {"draw": round(draw, 4)}
    if math.isnan(win) or not (game.has_draws or note["visits"]):
        return {}
    words = _describe(analysis, note, is_first) if game.has_draws else describe_note(note, colour)
    return {"note": words, "score": round(win if is_first else 1 - win, 4), **marks}


def _describe(analysis: GameAnalysis, note: Any, is_first: bool) -> str:
    """Put a note into words from the first side's view, as the graph has it."""
    first, second = side_names(analysis.game)
    win, lead, draw = (float(note[name]) for name in ("win", "lead", "draw"))
    score, verdicts = win if is_first else 1 - win, []
    if mate := int(note["mate"]):
        winner = first if (mate > 0) == is_first else second
        verb, moves_left = "mates", abs(mate) - 1  # After this one.
        if analysis.counts_plies:
            moves_left = abs(mate) // 2
        elif (mate > 0) != bool(mate % 2):  # A declaration follows the loser's own move.
            verb = "wins"
        verdicts.append(f"{winner} {verb}" + f" in {moves_left}" * bool(moves_left))
    else:
        if not math.isnan(lead):
            verdicts.append(f"{lead if is_first else -lead:+z.2f} for {first}")
        if not math.isnan(draw):
            wins, losses = max(score - draw / 2, 0), max(1 - score - draw / 2, 0)
            verdicts.append(f"{first} wins {wins:.0%}, draw {draw:.0%}, {second} wins {losses:.0%}")
    work = ", ".join(_work(note))
    sentences = [*(verdicts or [f"{first} scores {score:.0%}"]), work[:1].upper() + work[1:]]
    return " ".join(f"{sentence}." for sentence in sentences if sentence)


def _work(note: Any) -> Iterator[str]:
    """Yield what is known of the search. Only our own gives a prior."""
    if has_prior := not math.isnan(note["prior"]):
        yield f"prior {chance(float(note['prior']))}"
    if note["depth"]:
        yield f"depth {note['depth']}"
    if note["visits"]:
        yield counted(int(note["visits"]), "visit" if has_prior else "node")
    if not math.isnan(seconds := float(note["seconds"])):
        yield f"{seconds:,.{3 if seconds < 0.1 else 1}f} s"


def _graph(analysis: GameAnalysis, turns: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the words and the ticks of the evaluation graph."""
    game, keys = analysis.game, {key for turn in turns for key in turn}
    meanings = {
        "hasPawns": " Pawns are on the right.",
        "draw": " A band is as wide as the chance of a draw.",
        "isMate": " A dot is a forced mate.",
    }
    key = "".join(meaning for mark, meaning in meanings.items() if mark in keys)
    measure = "expected score" if game.has_draws else "chance of winning"
    leads = [round(share * game.pawn_scale) for share in _PAWN_TICKS]
    pawns = [(float(win_of(it, game.pawn_scale)), f"{it:+}" if it else "0") for it in leads]
    return {
        "sides": (sides := side_names(game)),
        "measure": f"{sides[0]}'s {measure}",
        "key": key and f".{key}",
        "pawns": pawns * ("hasPawns" in keys),
        "ticks": _ticks(analysis, turns, sides[0]),
    }


def _ticks(
    analysis: GameAnalysis, turns: list[dict[str, Any]], first: str
) -> list[tuple[int, int]]:
    """Return some round move numbers, each after its place on the axis."""
    places = {number: number for number in range(len(turns) + 1)}
    if analysis.counts_plies:
        begun = ((turn["number"], at) for at, turn in enumerate(turns, 1) if turn["side"] == first)
        places = {int(number.rstrip(".")): at for number, at in begun}
    step = next(step for step in _TICK_STEPS if len(places) <= _MOST_TICKS * step)
    return [(at, number) for number, at in places.items() if number % step == 0]

"""What only a worker can find out before play: the board, who can play, and the legal openings."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path

from goleague.analysis.go.keys import parse_line
from goleague.league.config import Settings
from goleague.league.players.engine_files import EngineFiles
from goleague.league.players.notation import checkpoint_in, hash_file
from goleague.league.players.participant import Participant
from goleague.league.players.pool import Checkpoint
from goleague.league.progress import ProgressListener
from goleague.league.workers.messages import CheckOpenings, CheckPlayer, ReadBoardSize
from goleague.league.workers.workers import Workers
from goleague.selfplay.core.book import read_book
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import Opening
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE, MIN_SIZE
from goleague.selfplay.networks.trained_rules import preferred_rules
from goleague.selfplay.players.specs import NetworkPlayer, Weights
from goleague.selfplay.search.params import SearchParams

_SIZE_WITNESSES = 9


def choose_rules(
    settings: Settings, pool: Sequence[Checkpoint], players: Sequence[str], crew: Workers
) -> Go:
    """What the settings leave open is by the vote of the pool's checkpoints, or else `players`."""
    named = [] if pool else [path for text in players if (path := checkpoint_in(text))]
    size = settings.size
    if size is None:
        witnesses = [] if settings.engine_template else list(_witnesses(pool, settings.loader))
        witnesses += map(hash_file, named[:: 1 + len(named) // _SIZE_WITNESSES])
        calls = [
            ReadBoardSize(NetworkPlayer(weights, SearchParams(), settings.loader))
            for weights in witnesses
        ]
        answers = crew.map(calls)
        votes = Counter(a for _, a in answers if isinstance(a, int) and MIN_SIZE <= a <= MAX_SIZE)
        size = max(votes, key=votes.__getitem__, default=MAX_SIZE)
    paths = [*(checkpoint.weights.path for checkpoint in pool), *named]
    ballots = Counter(filter(None, (preferred_rules(path, size) for path in paths)))
    return settings.rules_for(size, max(ballots, key=ballots.__getitem__, default=None))


def _witnesses(pool: Sequence[Checkpoint], loader: str | None) -> Iterator[Weights]:
    """A few from all along the pool. It is not yet known which of its files a loader takes."""
    checkpoint: Checkpoint | None
    for checkpoint in pool[:: 1 + len(pool) // _SIZE_WITNESSES]:
        while checkpoint:
            yield checkpoint.weights
            checkpoint = checkpoint.next_alternative() if loader else None


def try_each(
    participants: Sequence[Participant], rules: Go, exact: bool, crew: Workers
) -> Iterator[tuple[int, Participant | str]]:
    """As they finish, each one's index, and it ready to play or why it cannot."""
    untried, first_faults = dict(enumerate(participants)), dict[int, str]()
    files = EngineFiles(participant.player for participant in participants)
    while untried:
        trying, untried = list(untried.items()), {}
        for place, answer in crew.map([CheckPlayer(e.player, rules, exact) for _, e in trying]):
            index, participant = trying[place]
            if not isinstance(answer, PlayerError):
                yield (
                    index,
                    replace(participant, player=files.added_to(answer.player), check=answer),
                )
                continue
            fault = f"{participant.weights.path}: {answer}" if participant.weights else str(answer)
            first_faults.setdefault(index, fault)
            if alternative := participant.next_alternative():
                untried[index] = alternative
            else:
                yield index, first_faults[index]


def rehearse(
    participants: Sequence[Participant],
    rules: Go,
    exact: bool,
    crew: Workers,
    listener: ProgressListener,
    leave_out: Callable[[str, str], None],
) -> list[Participant]:
    """Those who can play."""
    ready: dict[int, Participant] = {}
    if participants:
        listener.checking(0, len(participants))
    for done, (index, outcome) in enumerate(try_each(participants, rules, exact, crew), start=1):
        if isinstance(outcome, str):
            leave_out(participants[index].name, outcome)
        else:
            ready[index] = outcome
        listener.checking(done, len(participants))
    return [ready[index] for index in sorted(ready)]


def open_book(
    settings: Settings, rules: Go, crew: Workers, listener: ProgressListener
) -> list[Opening]:
    if settings.opening:
        return _given_openings(settings.opening, rules, crew)
    if settings.book is None:
        return []
    path, depth = Path(settings.book).expanduser(), settings.book_moves or rules.size**2 // 4
    book = read_book(path, rules, depth)
    are_legal = crew.ask(CheckOpenings(rules, book.openings))
    openings = list(compress(book.openings, are_legal))
    book.left_out["with an illegal move"] = len(book.openings) - len(openings)
    causes = ", ".join(f"{count:,} {cause}" for cause, count in (+book.left_out).items())
    if not openings:
        raise LeagueError(
            f"The book {path} has no opening for {rules.size}×{rules.size}"
            f"{causes and f', but {causes}'}. Give another --book, or its --size."
        )
    listener.choice("Book", f"{len(openings):,} openings of up to {max(map(len, openings))} moves")
    if causes:
        listener.warn(f"Left out of the book {path}: {causes}.")
    return openings


def _given_openings(texts: Sequence[str], rules: Go, crew: Workers) -> list[Opening]:
    openings: dict[Opening, str] = {}
    for text in texts:
        moves, colours = parse_line(text, rules.size)
        if (
            not moves
            or bytes(colours) != rules.colours(len(moves)).tobytes()
            or rules.size**2 in moves
        ):
            raise LeagueError(
                f"--opening {text!r} must be stones in turn from Black's first, as in 'C3 D4'."
            )
        openings[tuple(moves)] = text
    are_legal = crew.ask(CheckOpenings(rules, list(openings)))
    for text, is_legal in zip(openings.values(), are_legal, strict=True):
        if not is_legal:
            raise LeagueError(f"--opening {text!r} has an illegal move. Mend it, or leave it out.")
    return list(openings)

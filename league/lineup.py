"""Settle a run's rules, players, schedule and length, before any game is played."""

import secrets
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import groupby
from typing import Any

from goleague.league.budget import GAMES_A_PLAYER, Budget, lacks_budget, with_visits
from goleague.league.crew import Crew
from goleague.league.notation import Context, checkpoint_in, with_options
from goleague.league.observer import Observer
from goleague.league.pool import Pool
from goleague.league.roster import (
    Entrant,
    baseline_texts,
    candidates,
    with_unique_names,
    without_twins,
)
from goleague.league.settings import Settings
from goleague.league.store.writer import Writer
from goleague.ratings.schedules import SCHEDULES, Pair
from goleague.selfplay.errors import LeagueError, PlayerError
from goleague.selfplay.go.rules import MAX_SIZE, MIN_SIZE, Rules, default_komi
from goleague.selfplay.players.kinds import NetworkPlayer
from goleague.selfplay.search.settings import Search

_RULES = ("size", "komi", "ko", "suicide")
_REMEMBERED = (*_RULES, "visits", "seconds", "search", "resign", "schedule", "seed")
_LARGEST_ROUND_ROBIN = 8  # Checkpoints. Beyond this, most of its pairings are lopsided.
_SIZE_WITNESSES = 9


@dataclass(frozen=True)
class Lineup:
    rules: Rules
    line: list[Entrant]
    """Baselines, then each run's checkpoints in training order."""
    ids: list[int]
    """In the store, for each of the line."""
    schedule: str
    games: int
    """The league's total."""
    seed: int


def pairings(line: Sequence[Entrant], schedule: str, absent: Collection[int] = ()) -> list[Pair]:
    present = {index: e.checkpoint for index, e in enumerate(line) if index not in absent}
    baselines = [index for index, checkpoint in present.items() if not checkpoint]
    runs = {index: checkpoint.run for index, checkpoint in present.items() if checkpoint}
    return SCHEDULES[schedule](baselines, [list(run) for _, run in groupby(runs, runs.get)])


def recall(settings: Settings, store: Writer) -> Settings:
    """Fill in what the league remembers, and refuse what contradicts its games."""
    known = store.settings() if store.counted else {}
    for key in _RULES:
        if key in known and getattr(settings, key) not in (None, known[key]):
            raise LeagueError(
                f"This league is played on {Rules(*(known[k] for k in _RULES))}, so {key} cannot "
                f"be {getattr(settings, key)}. Leave that setting out, or start another league "
                "with --out."
            )
    silent = [key for key in _REMEMBERED if getattr(settings, key) is None]
    if settings.visits or settings.seconds:
        silent = [key for key in silent if key not in ("visits", "seconds")]
    return replace(settings, **{key: known[key] for key in silent if key in known})


def choose_rules(settings: Settings, pool: Pool, crew: Crew) -> Rules:
    size = settings.size
    if size is None:
        paths = [] if settings.engine_template else [c.weights.path for c in pool.checkpoints]
        paths = paths or [
            path for text in baseline_texts(settings) if (path := checkpoint_in(text))
        ]
        witnesses = paths[:: 1 + len(paths) // _SIZE_WITNESSES]
        answers = crew.map("declared_size", [(path, settings.loader) for path in witnesses])
        votes = Counter(a for a in answers if isinstance(a, int) and MIN_SIZE <= a <= MAX_SIZE)
        size = max(votes, key=votes.__getitem__, default=MAX_SIZE)
    komi = default_komi(size) if settings.komi is None else float(settings.komi)
    return Rules(size, komi, settings.ko or "positional", bool(settings.suicide))


def list_candidates(settings: Settings, pool: Pool, rules: Rules) -> list[Entrant]:
    search = with_options(Search(settings.visits, settings.seconds), settings.search or "")
    if settings.resign is False:
        search = replace(search, resign=0.0)
    context = Context(rules, search, settings.loader, settings.move_timeout)
    return candidates(settings, pool.checkpoints, context)


def rehearse(
    entrants: list[Entrant],
    rules: Rules,
    exact: bool,
    crew: Crew,
    observer: Observer,
    leave_out: Callable[[str, str], None],
) -> list[Entrant]:
    """Those who can play."""
    calls = [(entrant.player, rules, exact) for entrant in entrants]
    observer.rehearsing(0, len(calls))
    answers = crew.map("rehearse", calls, lambda done: observer.rehearsing(done, len(calls)))
    ready = []
    for entrant, answer in zip(entrants, answers, strict=True):
        if isinstance(answer, PlayerError):
            where = f"{entrant.weights.path}: " if entrant.weights else ""
            leave_out(entrant.name, f"{where}{answer}")
        else:
            ready.append(replace(entrant, player=answer.player, rehearsal=answer))
    if any(e.checkpoint for e in entrants) and not any(e.checkpoint for e in ready):
        raise LeagueError("No checkpoint in the pool can play. The causes are above.")
    return ready


def line_up(
    ready: list[Entrant],
    settings: Settings,
    rules: Rules,
    workers: int,
    store: Writer,
    observer: Observer,
) -> Lineup:
    """Make the remaining choices, say them, and have the league remember them."""
    _require_two(ready)
    checkpoints = sum(entrant.checkpoint is not None for entrant in ready)
    schedule = settings.schedule or (
        "round-robin" if checkpoints <= _LARGEST_ROUND_ROBIN else "offset"
    )
    budget = Budget(ready, pairings(ready, schedule), rules.size, workers)
    visits = settings.visits or budget.visits_for(settings.games or GAMES_A_PLAYER * len(ready))
    choices: dict[str, Any] = {key: getattr(settings, key) for key in _REMEMBERED} | asdict(rules)
    if any(map(lacks_budget, ready)):
        choices["visits"] = visits
    choices["seed"] = secrets.randbelow(2**31) if settings.seed is None else settings.seed

    entrants, twins = without_twins([with_visits(entrant, visits) for entrant in ready])
    for name, original in twins.items():
        observer.note(f"{name} is the same player as {original}, and plays under that name.")
    _require_two(entrants)
    known = store.identities()
    entrants = with_unique_names(entrants, known)
    newcomers = sum(entrant.identity not in known for entrant in entrants)
    if games := store.settings().get("games") if store.counted else None:
        games += newcomers * (budget.games_for(visits) // len(ready) // 2 * 2)
    choices["games"] = games = settings.games or games or budget.games_for(visits)

    ids = store.enter(choices, [entrant.as_row() for entrant in entrants])
    order = sorted(range(len(ids)), key=lambda index: entrants[index].checkpoint is not None)
    line = [entrants[index] for index in order]
    lineup = Lineup(rules, line, [ids[index] for index in order], schedule, games, choices["seed"])
    _announce(lineup, store.counted, newcomers if store.counted else 0, observer)
    return lineup


def _require_two(entrants: list[Entrant]) -> None:
    if len(entrants) < 2:
        raise LeagueError(
            f"A league needs two different players, and {len(entrants)} can play. Add checkpoints "
            "to the pool, or a --baseline such as random."
        )


def _announce(lineup: Lineup, counted: int, newcomers: int, observer: Observer) -> None:
    observer.choice("Board", str(lineup.rules))
    if pool := [entrant.checkpoint for entrant in lineup.line if entrant.checkpoint]:
        sources = Counter(checkpoint.time.source for checkpoint in pool)
        times = ", ".join(f"{source} ({count})" for source, count in sources.items())
        observer.choice("Checkpoints", f"{len(pool)}, with training time from {times}")
    if baselines := [entrant.name for entrant in lineup.line if not entrant.checkpoint]:
        observer.choice("Baselines", ", ".join(baselines))
    networks = [e.player for e in lineup.line if isinstance(e.player, NetworkPlayer)]
    if networks:
        budgets = dict.fromkeys(network.search.budget for network in networks)
        arithmetic = dict.fromkeys(network.method.partition("/")[0] for network in networks)
        observer.choice("Search", f"{' or '.join(budgets)} a move, in {' or '.join(arithmetic)}")
    so_far = f", of which {counted:,} are played" if counted else ""
    observer.choice("Games", f"{lineup.games:,} in all{so_far}")
    observer.choice("Schedule", f"{lineup.schedule}, seed {lineup.seed}")
    if newcomers and lineup.games <= counted:
        observer.warn(
            f"{newcomers} of the players are new, but the league has its {lineup.games:,} games. "
            "Raise --games, or leave it out, to rate them."
        )

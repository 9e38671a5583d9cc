"""Settle a run's rules, players, schedule and length, before any game is played."""

import secrets
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from goleague.league.budget import GAMES_A_PLAYER, Budget, lacks_budget, with_visits
from goleague.league.crew import Crew
from goleague.league.identity import assign_names
from goleague.league.notation import Context, checkpoint_in, with_options
from goleague.league.observer import Observer
from goleague.league.pool import Pool
from goleague.league.recollection import grown_total, to_remember
from goleague.league.roster import (
    Entrant,
    baseline_texts,
    candidates,
    without_twins,
)
from goleague.league.settings import Settings
from goleague.league.store.writer import Writer
from goleague.ratings.schedules import SCHEDULES, Pair
from goleague.selfplay.errors import LeagueError, PlayerError
from goleague.selfplay.go.rules import MAX_SIZE, MIN_SIZE, Rules, default_komi
from goleague.selfplay.players.kinds import NetworkPlayer
from goleague.selfplay.search.settings import Search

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


def choose_rules(settings: Settings, pool: Pool, crew: Crew) -> Rules:
    size = settings.size
    if size is None:
        paths = [] if settings.engine_template else [c.weights.path for c in pool.checkpoints]
        paths = paths or [
            path for text in baseline_texts(settings) if (path := checkpoint_in(text))
        ]
        witnesses = paths[:: 1 + len(paths) // _SIZE_WITNESSES]
        answers = crew.map("declared_size", [(path, settings.loader) for path in witnesses])
        votes = Counter(a for _, a in answers if isinstance(a, int) and MIN_SIZE <= a <= MAX_SIZE)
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
    ready: dict[int, Entrant] = {}
    observer.rehearsing(0, len(calls))
    for done, (index, answer) in enumerate(crew.map("rehearse", calls), start=1):
        entrant = entrants[index]
        if isinstance(answer, PlayerError):
            where = f"{entrant.weights.path}: " if entrant.weights else ""
            leave_out(entrant.name, f"{where}{answer}")
        else:
            ready[index] = replace(entrant, player=answer.player, rehearsal=answer)
        observer.rehearsing(done, len(calls))
    if any(e.checkpoint for e in entrants) and not any(e.checkpoint for e in ready.values()):
        raise LeagueError("No checkpoint in the pool can play. The causes are above.")
    return [ready[index] for index in sorted(ready)]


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

    entrants, twins = without_twins([with_visits(entrant, visits) for entrant in ready])
    for name, original in twins.items():
        observer.note(f"{name} is the same player as {original}, and plays under that name.")
    _require_two(entrants)
    known = store.players()
    names = assign_names(
        {entrant.identity: entrant.name for entrant in entrants},
        {player.identity: player.name for player in known if player.was_tried},
    )
    entrants = [replace(entrant, name=names[entrant.identity]) for entrant in entrants]
    usual = budget.games_for(visits)
    share = usual // len(ready) // 2 * 2
    games = settings.games or (grown_total(store, known, names, share) if store.counted else usual)
    seed = secrets.randbelow(2**31) if settings.seed is None else settings.seed
    chosen_visits = visits if any(map(lacks_budget, ready)) else settings.visits
    choices = to_remember(settings, rules, games=games, seed=seed, visits=chosen_visits)

    ids = store.enter(choices, [entrant.as_row() for entrant in entrants])
    order = sorted(range(len(ids)), key=lambda index: entrants[index].checkpoint is not None)
    line = [entrants[index] for index in order]
    lineup = Lineup(rules, line, [ids[index] for index in order], schedule, games, seed)
    _announce(lineup, store.counted, observer)
    rated = {player.identity for player in known if player.games}
    if games <= store.counted and (unrated := [names[i] for i in names if i not in rated]):
        observer.warn(
            f"The league has its {games:,} games, but none of {', '.join(unrated[:5])}. To rate "
            f"every player, give --games {store.counted + share * len(unrated)}."
        )
    return lineup


def _require_two(entrants: list[Entrant]) -> None:
    if len(entrants) < 2:
        raise LeagueError(
            f"A league needs two different players, and {len(entrants)} can play. Add checkpoints "
            "to the pool, or a --baseline such as random."
        )


def _announce(lineup: Lineup, counted: int, observer: Observer) -> None:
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

"""The steps of `Tournament.open`, which turn the user's `Settings` into a `TournamentConfig`."""

import math
import secrets
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from goleague.league.config import MATCH_VISITS, PlayOptions, Settings, StopRule, league_folder
from goleague.league.players.cost_model import CostModel, lacks_budget, with_visits
from goleague.league.players.notation import PlayerDefaults, parse_command, search_params
from goleague.league.players.participant import Participant, from_notation, from_pool
from goleague.league.players.participant_list import (
    ParticipantList,
    enter_league,
    without_duplicates,
)
from goleague.league.players.superseding import distinct_players, require_two_unhidden
from goleague.league.progress import ProgressListener
from goleague.league.store.costs import WATTS
from goleague.league.store.writer import Writer
from goleague.league.tournament import announcements
from goleague.league.tournament.command_recording import describe_command
from goleague.league.tournament.convention_checker import ConventionChecker
from goleague.league.tournament.engine_resources import EngineNeeds
from goleague.league.tournament.game_choice import choose_rules, game_to_play
from goleague.league.tournament.openings import choose_openings, keep_handicaps_apart, require_book
from goleague.league.tournament.player_checker import PlayerChecker, board_sizes
from goleague.league.tournament.pool_watcher import PoolWatcher
from goleague.league.tournament.requested_players import RequestedPlayers
from goleague.league.tournament.stored_settings import StoredSettings
from goleague.league.tournament.tournament_config import (
    Handicap,
    TournamentConfig,
    choose_stop_rule,
    default_visits,
)
from goleague.league.workers.workers import WorkerConfig, Workers
from goleague.selfplay.core.clock import TIME_MARGIN
from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.game import Game, load_game
from goleague.selfplay.players.specs import Player


def parse_players(
    settings: Settings, players: RequestedPlayers, game: Game | None = None
) -> list[Participant]:
    """Find every mistake that needs no worker. Return the required players, and then the others.

    Without a `game`, they are parsed for the one that a new league would have.
    """
    if game is None:
        game = game_to_play(settings, players).with_rules(**settings.rules)
    if settings.engine_template:
        parse_command(settings.engine_template)
    require_book(settings, game)
    _require_suitable_endings(settings, game)
    defaults = _player_defaults(settings, players, settings.play_options, game)
    referee = [settings.referee] if settings.referee else []
    others = [*referee, *players.baselines_of(type(game)), *players.later]
    return players.parse_required(game, defaults) + from_notation(others, game, defaults)


class TournamentSetup:
    """Holds the choices of a tournament while they are being made."""

    def __init__(
        self,
        settings: Settings,
        players: RequestedPlayers,
        store: Writer,
        workers: Workers,
        listener: ProgressListener,
        match_games: int | None,
        handicap: Handicap | None = None,
    ) -> None:
        """Merge the user's settings with the league's, and refuse any that contradict its games."""
        self._settings, self._players, self._listener = settings, players, listener
        self._store, self._workers, self._handicap = store, workers, handicap
        self._pool = None if settings.pool is None else Path(settings.pool).expanduser().resolve()
        self._stored = StoredSettings.load(store)
        if settings.game:
            store.set_game(load_game(settings.game))
        if settings.out is None and store.folder == league_folder(settings):
            self._stored.require_same_pool(self._pool, players.checkpoints, store)
        self._rules = self._stored.rules_with(settings.rules)
        if self._stored.game:  # For a new league, this was done before its folder was made.
            parse_players(settings, players, self._stored.game)
        self._options = self._stored.options.overridden_by(settings.play_options)
        self._most_workers: float = math.inf
        self._asked_stop = StopRule(match_games or settings.games, settings.precision)
        self._conventions = ConventionChecker() if settings.check else None
        self.left_out: dict[str, str] = {}
        """Why each player that failed its check cannot play, by name."""

    def start_workers(self) -> None:
        announcements.announce_side_files(self._players.current_pool.side_files, self._listener)
        game = game_to_play(self._settings, self._players, self._store)
        settings = self._settings
        if "engine" in game.player_options() and not (settings.workers or settings.ray):
            parsed = parse_players(settings, self._players, self._stored.game or game.with_rules())
            self._most_workers = EngineNeeds.of(it.player for it in parsed).most_workers()
        self._workers.start(self._worker_config(game.name))
        self._listener.choice("Workers", str(self._workers))

    def check_players(self) -> tuple[PlayerChecker, list[Participant]]:
        """Fix the game and its rules. Return a checker for those, and the players who pass it."""
        players = self._players
        if isinstance(players.pool, PoolWatcher):
            checker, ready = players.pool.wait_for_first(self._new_checker, self._defaults)
        else:
            for name, cause in players.current_pool.unreadable.items():
                self._leave_out(name, cause)
            checker = self._new_checker()
            checkpoints = from_pool(players.checkpoints, self._defaults(checker.game), checker.game)
            ready = checker.those_who_can_play(checkpoints, self._leave_out)
            if players.pool and not ready:
                raise LeagueError("No checkpoint in the pool can play. The causes are above.")
        game, defaults = checker.game, self._defaults(checker.game)
        self._store.set_game(type(game))
        ready = checker.require_all(players.parse_required(game, defaults)) + ready
        baselines = from_notation(players.baselines_of(type(game)), game, defaults)
        ready += checker.those_who_can_play(baselines, self._leave_out)
        return checker, checker.accept(ready, self._store)

    def choose_for_matches(
        self, checker: PlayerChecker, ready: Sequence[Participant]
    ) -> tuple[TournamentConfig, list[Participant]]:
        """Make the remaining choices, print them, and save them unless the league has its own."""
        config, options, players = self._configure(checker, ready, MATCH_VISITS)
        if not self._store.counted:
            StoredSettings(checker.game, options).save(self._store)
        self._record_command(options, config, players)
        announcements.announce_players(without_duplicates(players)[0], config.game, self._listener)
        announcements.announce_adjudication(config.adjudication, self._listener)
        return config, players

    def choose_for_league(
        self, checker: PlayerChecker, ready: Sequence[Participant]
    ) -> tuple[TournamentConfig, list[Participant], ParticipantList]:
        """Make the remaining choices, save them, enter the players, and print the choices."""
        store, listener, is_watched = self._store, self._listener, self._settings.watch
        self._require_two(ready)
        is_default = self._asked_stop == StopRule()
        pilots = checker.pilots(ready) if is_default or any(map(lacks_budget, ready)) else ()
        costs = CostModel(ready, checker.game, max(1, len(self._workers)), pilots)
        visits = default_visits(costs, len(ready), self._asked_stop.games, is_watched)
        config, options, players = self._configure(checker, ready, visits)
        self._require_two(without_duplicates(players)[0])

        distinct = distinct_players(players, store, listener)
        if not is_watched:
            require_two_unhidden(distinct, store)
        _require_challengers(config.challengers, distinct)
        games_a_player = costs.games_a_player(options.visits or 1)
        stop = choose_stop_rule(
            self._asked_stop, self._stored.stop, distinct, games_a_player, store, is_watched
        )
        StoredSettings(config.game, options, stop, self._pool or self._stored.pool).save(store)
        store.delete_players_without_games(excluding=[player.identity for player in distinct])
        participants = enter_league(distinct, config.challengers, store)

        announcements.announce_players(participants.members, config.game, listener)
        announcements.announce_adjudication(config.adjudication, listener)
        listener.choice("Schedule", f"{config.schedule}, seed {config.seed}")
        announcements.announce_stop_rule(stop, store.counted, is_default, is_watched, listener)
        announcements.warn_of_unrated(participants.members, stop, store, listener)
        self._record_command(options, config := replace(config, stop=stop), players)
        return config, players, participants

    def _record_command(
        self, options: PlayOptions, config: TournamentConfig, players: Sequence[Participant]
    ) -> None:
        command = describe_command(self._settings, options, config, self._players, players)
        self._store.command = command

    def _defaults(self, game: Game) -> PlayerDefaults:
        return _player_defaults(self._settings, self._players, self._options, game)

    def _worker_config(self, game_name: str) -> WorkerConfig:
        settings, games = self._settings, self._asked_stop.games
        useful = min(math.ceil(games / 2) if games else math.inf, self._most_workers)
        return WorkerConfig(
            settings.device, settings.checkpoint_loader, settings.workers, useful, game_name
        )

    def _new_checker(self) -> PlayerChecker:
        """Choose the game and its rules for the pool as it is now."""
        settings, players = self._settings, self._players
        kind = game_to_play(settings, players, self._store)
        named = players.checkpoints_for_rules(kind)
        networks = [] if settings.engine_template else players.checkpoints
        sizes = board_sizes(networks, named, settings.checkpoint_loader, kind, self._workers)
        files = [checkpoint.weights.path for checkpoint in players.checkpoints] + named
        game = choose_rules(kind, self._rules, files, sizes)
        return PlayerChecker(
            self._workers, self._listener, game, settings.float32, self._conventions
        )

    def _configure(
        self, checker: PlayerChecker, ready: Sequence[Participant], visits: int
    ) -> tuple[TournamentConfig, PlayOptions, list[Participant]]:
        """Return the config, the options to save, and the players, all with a budget and a seed."""
        settings, options = self._settings, self._options
        if settings.watts:
            self._store.save_settings({WATTS: settings.watts})
        seed = secrets.randbelow(2**31) if options.seed is None else options.seed
        if any(map(lacks_budget, ready)):
            options = replace(options, visits=visits)
        # Players are checked in the even game, so that a handicap leaves them the same players.
        game = checker.game.with_handicap(*self._handicap) if self._handicap else checker.game
        config = TournamentConfig(
            game=game,
            seed=seed,
            stop=self._asked_stop,
            schedule=options.schedule or "adaptive",
            challengers=settings.challenger or (),
            player_defaults=_player_defaults(settings, self._players, options, game),
            book=choose_openings(settings, game, seed, self._workers, self._listener),
            begins_book_at_top=settings.book_order == "sequential" or bool(settings.book_start),
            adjudication=options.adjudication,
            referee=self._referee(checker),
            keeps_notes=settings.notes,
            workers=self._worker_config(checker.game.name),
            float32=settings.float32,
            gpu_memory=settings.gpu_memory,
            engine_games=self._engine_games(ready),
        )
        keep_handicaps_apart(config.book, game, self._store)
        return config, replace(options, seed=seed), [with_visits(it, visits) for it in ready]

    def _engine_games(self, ready: Sequence[Participant]) -> int:
        settings, wanted = self._settings, self._players.engine_games
        if settings.ray:  # This machine says nothing of the cluster's.
            return settings.engine_games or wanted
        needs, workers = EngineNeeds.of(it.player for it in ready), max(1, len(self._workers))
        games = settings.engine_games or needs.games_a_worker(wanted, workers)
        needs.warn_of_shortage(workers, games, self._listener)
        return games

    def _referee(self, checker: PlayerChecker) -> Player | None:
        if self._settings.referee is None:
            return None
        parsed = from_notation([self._settings.referee], checker.game, self._defaults(checker.game))
        (referee,) = checker.require_all(parsed)
        self._listener.choice("Referee", referee.name)
        return with_visits(referee, MATCH_VISITS).player

    def _leave_out(self, name: str, cause: str) -> None:
        self.left_out[name] = cause
        self._listener.warn(f"{name} is left out: {cause}")

    def _require_two(self, players: Sequence[Participant]) -> None:
        if len(players) < 2 and not self._settings.watch:
            raise LeagueError(
                f"A league needs two different players, and {len(players)} can play. Add "
                "checkpoints to the pool, or a --baseline such as random."
            )


def _player_defaults(
    settings: Settings, players: RequestedPlayers, options: PlayOptions, game: Game
) -> PlayerDefaults:
    """Nobody resigns by default, unless the game says so."""
    if (
        not game.resigns_by_default
        and options.resign is None
        and "resign" not in (options.search or "")
    ):
        options = replace(options, resign=False)
    return PlayerDefaults(
        search_params(options),
        settings.checkpoint_loader,
        settings.move_timeout,
        {**(settings.engine or {}), **players.engines},
        settings.engine_template,
        TIME_MARGIN if options.time_margin is None else options.time_margin,
    )


def _require_suitable_endings(settings: Settings, game: Game) -> None:
    if settings.play_options.adjudication and game.has_margin:
        raise LeagueError(
            f"A game of {game.name} is counted in points, and is not adjudicated by centipawns or "
            "by length. Leave out --adjudicate-draw, --adjudicate-resign and --max-moves."
        )
    if settings.referee and not game.takes_referee:
        raise LeagueError(f"The rules decide every game of {game.name}. Leave out --referee.")


def _require_challengers(challengers: Sequence[str], players: Sequence[Participant]) -> None:
    names = [player.name for player in players]
    for name in challengers:
        if name not in names:
            raise LeagueError(
                f"The challenger {name!r} is not among the players. Give a name such as {names[0]}."
            )

"""Have workers try the players before any game, so that a bad one fails in the first seconds."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from goleague.league.players.cost_model import pilot_players
from goleague.league.players.engine_files import EngineFiles
from goleague.league.players.participant import Participant, try_alternatives
from goleague.league.players.pool import Checkpoint
from goleague.league.players.stored_identities import upgrade_identities, with_stored_signatures
from goleague.league.progress import ProgressListener
from goleague.league.store.writer import Writer
from goleague.league.tournament.convention_checker import ConventionChecker
from goleague.league.workers.messages import (
    CheckConventions,
    CheckPlayer,
    CheckStoredGames,
    PlayPilot,
    ReadBoardSize,
)
from goleague.league.workers.workers import Workers
from goleague.selfplay.arena.requests import Pilot
from goleague.selfplay.core.diagnosis import Diagnosis
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.networks.formats import FileKind, foreign_format, sniff
from goleague.selfplay.networks.loader import Loader
from goleague.selfplay.players.engine import BadOption
from goleague.selfplay.players.options import hash_file
from goleague.selfplay.players.specs import NetworkPlayer, PlayerCheck, Weights
from goleague.selfplay.search.params import SearchParams

_NETWORKS_ASKED_FOR_SIZE = 9
_GAMES_COMPARED = 12  # This many of a stored player's games are compared with today's network.


@dataclass(frozen=True)
class PlayerChecker:
    """Checks players on these workers, which must have no game in play."""

    workers: Workers
    listener: ProgressListener
    game: Game
    float32: bool
    conventions: ConventionChecker | None
    """None under `--no-check`."""

    def try_each(
        self, participants: Sequence[Participant]
    ) -> Iterator[tuple[int, Participant | str]]:
        """Yield each one's index as its check ends, with it ready to play or why it cannot."""

        def attempt(
            batch: Sequence[Participant],
        ) -> Iterator[tuple[int, PlayerCheck | PlayerError]]:
            return self.workers.map(
                [CheckPlayer(it.player, self.game, self.float32) for it in batch]
            )

        files = EngineFiles(participant.player for participant in participants)
        for index, tried, answer in try_alternatives(participants, attempt):
            if isinstance(answer, BadOption):  # A mistyped option must not just leave it out.
                raise LeagueError(f"{tried.name} cannot play: {answer}")
            if isinstance(answer, PlayerError):
                yield index, f"{tried.weights.path}: {answer}" if tried.weights else str(answer)
            else:
                yield index, replace(tried, player=files.added_to(answer.player), check=answer)

    def those_who_can_play(
        self, participants: Sequence[Participant], on_failure: Callable[[str, str], None]
    ) -> list[Participant]:
        """Return those who pass, in order. `on_failure` gets the name and cause of each other."""
        ready: dict[int, Participant] = {}
        if participants:
            self.listener.checking(0, len(participants))
        for done, (index, outcome) in enumerate(self.try_each(participants), start=1):
            if isinstance(outcome, str):
                on_failure(participants[index].name, outcome)
            else:
                ready[index] = outcome
            self.listener.checking(done, len(participants))
        return [ready[index] for index in sorted(ready)]

    def require_all(self, participants: Sequence[Participant]) -> list[Participant]:
        """Return them ready to play, or raise a LeagueError for the first that cannot."""

        def refuse(name: str, cause: str) -> None:
            raise LeagueError(f"{name} cannot play: {cause}")

        return self.those_who_can_play(participants, refuse)

    def pilots(self, ready: Sequence[Participant]) -> list[tuple[Participant, Pilot]]:
        """Have a few networks play themselves. One that fails is left to fail in its real games."""
        chosen = pilot_players(ready)
        answers = self.workers.map([PlayPilot(it.player, self.game) for it in chosen])
        return [(chosen[index], it) for index, it in answers if isinstance(it, Pilot)]

    def require_conventions(self, ready: Sequence[Participant]) -> Sequence[str]:
        """Refuse a network that seems to be wrongly loaded. Return any notes for the user."""

        def diagnose(chosen: Sequence[Participant]) -> list[Diagnosis | PlayerError | None]:
            answers = dict(
                self.workers.map([CheckConventions(it.player, self.game) for it in chosen])
            )
            return [answers[index] for index in range(len(chosen))]

        if self.conventions is None:
            return ()
        result = self.conventions.check(list(filter(_has_users_conventions, ready)), diagnose)
        if result.problems:
            first = [it for it in result.problems if it.checkpoint == result.problems[0].checkpoint]
            raise LeagueError(
                "A network fails `league check`, so its games would mislead. To play all the same, "
                f"give --no-check. {' '.join(problem.message for problem in first)}"
            )
        return result.warnings

    def accept(self, ready: Sequence[Participant], store: Writer) -> list[Participant]:
        """Check the conventions of players who can play, and match them with the league's own."""

        def could_have_played(participant: Participant, player_id: int) -> bool:
            games = store.latest_games(player_id, _GAMES_COMPARED)
            with suppress(PlayerError):
                return self.workers.ask(CheckStoredGames(participant.player, self.game, games))
            return False

        for note in self.require_conventions(ready):
            self.listener.note(note)
        recognised = with_stored_signatures(ready, store)
        upgrade_identities(recognised, store, could_have_played)
        return recognised


def board_sizes(
    pool: Sequence[Checkpoint],
    named: Sequence[Path],
    loader: Loader | None,
    game: type[Game],
    workers: Workers,
) -> Iterator[int | None]:
    """Yield the board sizes of a few networks from all along the pool and the named files."""
    networks: list[Weights] = []
    checkpoint: Checkpoint | None
    for checkpoint in pool[:: 1 + len(pool) // _NETWORKS_ASKED_FOR_SIZE]:
        while checkpoint:  # It is not yet known which of a checkpoint's files a loader takes.
            networks.append(checkpoint.weights)
            checkpoint = checkpoint.next_alternative() if loader and loader.function else None
    networks += map(hash_file, named[:: 1 + len(named) // _NETWORKS_ASKED_FOR_SIZE])
    requests = [
        ReadBoardSize(NetworkPlayer(it, SearchParams(), loader), game.name) for it in networks
    ]
    for _, answer in workers.map(requests):
        yield None if isinstance(answer, PlayerError) else answer


def _has_users_conventions(participant: Participant) -> bool:
    """Another program's format fixes its conventions. A loader, ONNX or our own does not."""
    if not isinstance(player := participant.player, NetworkPlayer):
        return False
    with suppress(OSError):
        if foreign := foreign_format(player.weights.path):
            return bool(foreign[1].onnx_encoding)
        return bool(player.loader) or sniff(player.weights.path) is FileKind.LEAGUE
    return False

"""`league check`, and the same check before a network's first game."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from goleague.analysis.words import some_of
from goleague.league.config import Settings
from goleague.league.players.participant import Participant, from_pool, pool_filter
from goleague.league.players.pool import discover, single
from goleague.league.workers.messages import CheckConventions
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.games.go.conventions.problems import Diagnosis
from goleague.selfplay.games.go.game import Go
from goleague.selfplay.games.go.rules.ruleset import MAX_SIZE
from goleague.selfplay.networks.checkpoint_files import exists
from goleague.selfplay.networks.formats import Format, sniff
from goleague.selfplay.networks.trained_rules import trained_rules
from goleague.selfplay.players.specs import NetworkPlayer

if TYPE_CHECKING:
    from goleague.league.workers.workers import Workers

Examine: TypeAlias = Callable[[Sequence[Participant]], list[Diagnosis | PlayerError]]


class Problem(NamedTuple):
    kind: str
    message: str
    checkpoint: str


class Checked(NamedTuple):
    checkpoint: str
    policy: float
    value: float
    untold: tuple[str, ...]
    """These three are as in a `Diagnosis`."""


@dataclass(frozen=True)
class Check:
    ok: bool
    """No problem was found. A network that cannot be told yet has none."""
    problems: tuple[Problem, ...]
    checked: tuple[Checked, ...]
    warnings: tuple[str, ...]


class Inspector:
    """Judges each run by its most trained checkpoints, until one of them can be told."""

    def __init__(self) -> None:
        self._tried: set[Hashable] = set()
        self._told: set[Hashable] = set()
        self._waiting: set[Hashable] = set()

    def inspect(self, participants: Sequence[Participant], examine: Examine) -> Check:
        runs: dict[Hashable, list[Participant]] = defaultdict(list)
        for participant in participants:  # One from outside the pool is a run by itself.
            runs[participant.run if participant.checkpoint else participant.weights].append(
                participant
            )
        queues = {run: self._witnesses(members) for run, members in runs.items()}
        found: dict[Hashable, tuple[str, Diagnosis]] = {}
        faults = []
        while due := self._next_of_each(queues):
            for (run, participant), answer in zip(
                due.items(), examine([*due.values()]), strict=True
            ):
                if isinstance(answer, PlayerError):
                    faults.append(f"{participant.name} cannot be checked: {answer}")
                    continue
                if run not in found or len(answer.untold) < len(found[run][1].untold):
                    found[run] = participant.name, answer
                if not answer.untold:
                    self._told.add(run)
        problems, checked = [], []
        for name, it in found.values():
            problems += [Problem(kind, f"{name}: {message}", name) for kind, message in it.problems]
            checked.append(Checked(name, it.policy, it.value, it.untold))
        return Check(not problems, tuple(problems), tuple(checked), (*faults, *self._news(found)))

    def require_sound(
        self, participants: Sequence[Participant], rules: Go, crew: "Workers"
    ) -> list[str]:
        """Of the networks whose conventions are the user's. Returns what there is to say."""

        def examine(chosen: Sequence[Participant]) -> list[Diagnosis | PlayerError]:
            answers = dict(
                crew.map([CheckConventions(participant.player, rules) for participant in chosen])
            )
            return [answers[index] for index in range(len(chosen))]

        result = self.inspect(list(filter(_is_users, participants)), examine)
        if result.problems:
            first = [it for it in result.problems if it.checkpoint == result.problems[0].checkpoint]
            raise LeagueError(
                "A network fails `league check`, so its games would mislead. To play all the same, "
                f"give --no-check. {' '.join(problem.message for problem in first)}"
            )
        return list(result.warnings)

    def _next_of_each(
        self, queues: dict[Hashable, Iterator[Participant]]
    ) -> dict[Hashable, Participant]:
        untold = (run for run in queues if run not in self._told)
        return {run: participant for run in untold if (participant := next(queues[run], None))}

    def _witnesses(self, run: Sequence[Participant]) -> Iterator[Participant]:
        """The last; and since that may be weak by accident, the one before and the middle one."""
        for participant in (run[-1], *run[-2:-1], run[len(run) // 2]):
            if participant.weights not in self._tried:
                self._tried.add(participant.weights)
                yield participant

    def _news(self, found: dict[Hashable, tuple[str, Diagnosis]]) -> Iterator[str]:
        untold = {run: name for run, (name, diagnosis) in found.items() if diagnosis.untold}
        if names := [name for run, name in untold.items() if run not in self._waiting]:
            yield (
                f"It cannot be told yet whether the loading of {some_of(names)} is right. The "
                "predictions are too weak to judge, as they are early in training."
            )
        for run in self._waiting & found.keys() - untold.keys():
            yield f"{found[run][0]} is trained enough to be checked, and passes."
        self._waiting |= untold.keys()


def _is_users(participant: Participant) -> bool:
    """KataGo's and Leela Zero's formats fix their conventions. Anyone may train in ours."""
    if not isinstance(player := participant.player, NetworkPlayer):
        return False
    with suppress(OSError):
        return bool(player.loader) or sniff(player.weights.path) is Format.LEAGUE
    return False


def check(source: str | os.PathLike[str], settings: Settings | None = None) -> Check:
    """Look for the usual mistakes of a loader in a checkpoint, or in a pool's most trained ones.

    Of the settings it heeds the loader, the rules, the device, and those that choose checkpoints.
    """
    from goleague.selfplay.games.go.conventions.diagnosis import diagnose
    from goleague.selfplay.networks.devices import choose_device
    from goleague.selfplay.networks.inference import Backend
    from goleague.selfplay.networks.loading import load_network

    path, given = Path(source).expanduser(), settings or Settings()
    if not exists(path):
        raise LeagueError(f"{path} does not exist. Give a checkpoint, or a folder of them.")
    pool = discover(path, pool_filter(given)) if path.is_dir() else single(path)
    device = choose_device(given.device)

    def examine(participant: Participant) -> Diagnosis | PlayerError:
        assert participant.weights
        try:
            network = load_network(participant.weights.path, given.loader)
            size = given.size or network.board_size or MAX_SIZE
            network._require_size(size)
            rules = given.rules_for(size, trained_rules(participant.weights.path))
            return diagnose(Backend(network, device), rules)
        except PlayerError as error:
            other = participant.next_alternative()
            answer = examine(other) if other else error
            return error if isinstance(answer, PlayerError) else answer

    participants = from_pool(pool.checkpoints, given, Go(MAX_SIZE, 0))
    result = Inspector().inspect(participants, lambda chosen: list(map(examine, chosen)))
    if not result.checked:
        raise LeagueError(next(iter([*result.warnings, *pool.unreadable.values()])))
    return result

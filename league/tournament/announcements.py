"""Tell the user what a tournament has chosen, and warn of choices that may mislead."""

from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from goleague.analysis.formatting import some_of
from goleague.league.config import StopRule, rule_flags, rule_text
from goleague.league.players.participant import Participant
from goleague.league.players.training_time import BY_MODIFICATION
from goleague.league.progress import ProgressListener, announce_game
from goleague.league.store.writer import Writer
from goleague.selfplay.core.adjudication import Adjudication
from goleague.selfplay.core.game import Game
from goleague.selfplay.core.text_files import printable
from goleague.selfplay.networks.trained_rules import trained_rules
from goleague.selfplay.players.specs import EnginePlayer, NetworkPlayer


def announce_side_files(files: Sequence[Path], listener: ProgressListener) -> None:
    if files:
        others = f" and {len(files) - 1:,} more" if len(files) > 1 else ""
        skipped = f"skipped {printable(str(files[0]))}{others}"
        listener.choice("Side files", f"{skipped}; --pattern names the files to use")


def announce_players(
    participants: Sequence[Participant], game: Game, listener: ProgressListener
) -> None:
    """Report the board, the checkpoints, the other players and the networks' search."""
    announce_game(game, listener)
    if checkpoints := [it.checkpoint for it in participants if it.checkpoint]:
        sources = Counter(checkpoint.time.source for checkpoint in checkpoints)
        times = ", ".join(f"{source} ({count})" for source, count in sources.items())
        listener.choice("Checkpoints", f"{len(checkpoints)}, with training time from {times}")
    if others := [it.name for it in participants if it.run is None]:
        topic = "Baselines" if len(others) < len(participants) else "Players"
        listener.choice(topic, ", ".join(others))
    if networks := [it.player for it in participants if isinstance(it.player, NetworkPlayer)]:
        budgets = list(dict.fromkeys(network.search.budget for network in networks))
        budget = " or ".join(budgets) if len(budgets) < 3 else f"{budgets[0]} to {budgets[-1]}"
        arithmetic = dict.fromkeys(network.method.partition("/")[0] for network in networks)
        budget += "" if all(network.search.has_clock for network in networks) else " a move"
        listener.choice("Search", f"{budget}, in {' or '.join(arithmetic)}")
    engines = [it.player for it in participants if isinstance(it.player, EnginePlayer)]
    if limits := list(dict.fromkeys(str(engine.budget) for engine in engines if engine.budget)):
        listener.choice("Engines", f"limited to {some_of(limits)}")
    undated = sum(checkpoint.time.source == BY_MODIFICATION for checkpoint in checkpoints)
    if undated > max(1, len(checkpoints) // 2):
        listener.note(
            "Modification times may not be the order of training, so no regression or forgetting "
            "is reported from them. Give the steps with --steps-regex, or in a checkpoints.csv."
        )
    warn_of_other_rules(participants, game, listener)


def announce_adjudication(adjudication: Adjudication, listener: ProgressListener) -> None:
    if adjudication:
        listener.choice("Adjudicates", str(adjudication))


def announce_stop_rule(
    stop: StopRule,
    stored_games: int,
    is_default: bool,
    is_watched: bool,
    listener: ProgressListener,
) -> None:
    limits = [f"±{stop.precision:g} Elo about the mean"] if stop.precision else []
    limits += [f"{stop.games:,} games in all"] if stop.games else []
    text = " or ".join(limits)
    if len(limits) > 1:
        text += ", whichever is first"
    if counted := stored_games - stop.superseded_games:
        text += f"; {counted:,} are played"
    if is_default:
        text += " (change it with --precision or --games)"
    listener.choice("Idles at" if is_watched else "Stops at", text)


def warn_of_unrated(
    participants: Sequence[Participant], stop: StopRule, store: Writer, listener: ProgressListener
) -> None:
    """Warn if the league has reached its total, so that some players will get no game."""
    if stop.stored_games and stop.stored_games <= store.counted:
        rated = {player.identity for player in store.players() if player.games}
        if unrated := [it.name for it in participants if it.identity not in rated]:
            listener.warn(
                f"The league has its {stop.games:,} games, but these players have played none: "
                f"{some_of(unrated)}. "
                "To rate every player, give more --games, or --precision in its place."
            )


def warn_of_other_rules(
    participants: Iterable[Participant], game: Game, listener: ProgressListener
) -> None:
    """Warn once for each other set of rules that some of these networks expect."""
    examples: dict[str, str] = {}
    for participant in participants:
        if difference := _other_rules(participant, game):
            examples.setdefault(difference, participant.name)
    for difference, name in examples.items():
        listener.warn(f"Networks such as {name} {difference}")


def _other_rules(participant: Participant, game: Game) -> str | None:
    assumed = participant.check.fixed_rules if participant.check else {}
    if flags := rule_flags(assumed, game.rules):
        differences = " and ".join(
            f"{name} were {rule_text(value)}, and here it is {rule_text(game.rules[name])}"
            for name, value in assumed.items()
            if value != game.rules[name]
        )
        return f"judge every position as if {differences}. Consider {' '.join(flags)}."
    trained = trained_rules(participant.weights.path) if participant.weights else None
    if not (trained and (flags := rule_flags(trained.rules | {"size": game.size}, game.rules))):
        return None
    return (
        f"were trained on {trained}, and may misjudge positions under this league's rules. "
        f"Consider {' '.join(flags)}{'' if game.handicap else ', in a new league'}."
    )

"""The checkpoints from elsewhere that a run builds on: its `start`, and its `finisher`."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from goleague.league.training.config import TrainingConfig
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.files import written_whole
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.players.options import hash_file
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import NetworkPlayer, Weights
from goleague.selfplay.training.folder import HIDDEN

_FINISHER = "finisher"


def read_start(path: Path) -> ResNet:
    try:
        network = load_network(path)
    except PlayerError as error:
        raise LeagueError(f"start {path}: {error}") from error
    if not isinstance(network, ResNet):
        raise LeagueError(f"start {path} is another program's. Give one from `league train`.")
    return network


def shaped_by(start: ResNet, given: Mapping[str, Any]) -> dict[str, Any]:
    """The settings, with the board and the design of the network that training begins with."""
    shape = {"size": start.board_size} | asdict(start.architecture)
    for name, value in shape.items():
        if given.get(name, value) != value:
            raise LeagueError(f"{name} is {value} in the --start, not {given[name]}. Leave it out.")
    return shape | dict(given)


def require_fitting(course: TrainingConfig, finisher: Path | None) -> None:
    objective = course.recipe.objective
    if finisher and not (objective == "value" and course.recipe.search):
        raise LeagueError(f"The recipe {course.name} has no use for finisher. Leave it out.")
    if objective in ("reinforce", "value") and course.recipe.search and not course.start:
        raise LeagueError(
            f"The recipe {course.name} builds on a policy. Give --start the last checkpoint of "
            "a run by --recipe alphago-policy."
        )


def engage_finisher(
    course: TrainingConfig, given: Path | None, folder: Path, device: torch.device
) -> NetworkPlayer | None:
    """The run keeps a copy, so that it can be resumed whatever becomes of the file."""
    if not course.finisher:
        return None
    assert course.recipe.search
    copy = Weights(folder / HIDDEN / _FINISHER, course.finisher)
    try:
        if given:
            with written_whole(copy.path) as file:
                file.write(replace(copy, path=given).read()[""])
        copy.require_unchanged()
        player = NetworkPlayer(copy, course.recipe.search)
        ready = check_player(player, course.rules, device, exact=False).player
    except PlayerError as error:
        raise LeagueError(f"finisher {given or copy.path}: {error}") from error
    assert isinstance(ready, NetworkPlayer)
    return ready


def digests(**paths: Path | None) -> dict[str, str]:
    for name, path in paths.items():
        if path and path.is_dir():
            raise LeagueError(f"{name} {path} is a folder. Give one checkpoint in it.")
    return {name: hash_file(path).sha256 for name, path in paths.items() if path}

"""The checkpoints from elsewhere that a run builds on: its `start` and its `finisher`."""

from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import torch

from goleague.league.training.config import TrainingConfig
from goleague.selfplay.core.errors import LeagueError, PlayerError
from goleague.selfplay.core.files import written_whole
from goleague.selfplay.networks.live_modules import current_skeletons
from goleague.selfplay.networks.loading import load_network
from goleague.selfplay.networks.resnet import ResNet
from goleague.selfplay.players.options import hash_file
from goleague.selfplay.players.player_check import check_player
from goleague.selfplay.players.specs import NetworkPlayer, Weights
from goleague.selfplay.training.folder import HIDDEN

_FINISHER = "finisher"


def require_own_networks() -> None:
    """Refuse a live module whose checkpoint does not give its architecture."""
    if current_skeletons.get():
        raise LeagueError(
            "`train` builds only on its own network. Give an AlphaGoZeroNet, or a checkpoint. To "
            "rate a model that your own code trains, use `league.Evaluator`."
        )


def read_start(path: Path) -> ResNet:
    try:
        network = load_network(path)
    except PlayerError as error:
        raise LeagueError(f"start {path}: {error}") from error
    if not isinstance(network, ResNet):
        raise LeagueError(f"start {path} is another program's. Give one from `league train`.")
    return network


def with_shape_of(start: ResNet, given: Mapping[str, Any]) -> dict[str, Any]:
    """Add the network's game, board and architecture to the settings, which must not differ."""
    shape = {"game": start.game_name, "size": start.board_size} | asdict(start.architecture)
    for name, value in shape.items():
        if given.get(name, value) != value:
            raise LeagueError(f"{name} is {value} in the --start, not {given[name]}. Leave it out.")
    return shape | dict(given)


def hashes(**paths: Path | None) -> dict[str, str]:
    """Return the hash of each checkpoint that is given, under the same name."""
    for name, path in paths.items():
        if path and path.is_dir():
            raise LeagueError(f"{name} {path} is a folder. Give one checkpoint in it.")
    return {name: hash_file(path).sha256 for name, path in paths.items() if path}


def require_right_checkpoints(config: TrainingConfig, finisher: Path | None) -> None:
    """Refuse a finisher that the recipe does not use, or the lack of a start that it needs."""
    recipe, name = config.recipe, config.recipe_name
    if finisher and not (recipe.objective == "value" and recipe.search):
        raise LeagueError(f"The recipe {name} has no use for finisher. Leave it out.")
    if recipe.objective in ("reinforce", "value") and recipe.search and not config.start:
        raise LeagueError(
            f"The recipe {name} builds on a policy. Give --start the last checkpoint of a run by "
            "--recipe alphago-policy."
        )


def prepare_finisher(
    config: TrainingConfig, given: Path | None, folder: Path, device: torch.device
) -> NetworkPlayer | None:
    """Return the run's finisher. The run keeps a copy, so that it can resume without the file."""
    if not config.finisher:
        return None
    assert config.recipe.search
    copy = Weights(folder / HIDDEN / _FINISHER, config.finisher)
    try:
        if given:
            with written_whole(copy.path) as file:
                file.write(replace(copy, path=given).read()[""])
        copy.require_unchanged()
        player = NetworkPlayer(copy, config.recipe.search)
        ready = check_player(player, config.game, device, float32=False).player
    except PlayerError as error:
        raise LeagueError(f"finisher {given or copy.path}: {error}") from error
    assert isinstance(ready, NetworkPlayer)
    return ready

"""Recognise what trainers write beside checkpoints: logs, settings, optimiser states, games."""

import re
from collections.abc import Sequence
from pathlib import Path

from goleague.league.players.checkpoint_names import is_built_in, stem_of
from goleague.league.players.step_names import steps_in_name

_CLUTTER = re.compile(
    r"\.(bak|cfg|conf|csv|db|err|examples|gif|gin|html|ini|ipynb|jpe?g|jsonl?|lock|log|md5?|out"
    r"|part|partial|pbtxt|pdf|pid|png|prototxt|pyc?|sgfs?|sh|sha\d+|svg|tmp|toml|tsv|wandb|ya?ml"
    r"|onnx[._]data|sqlite(-\w+)?)$|~$|^(events\.out|readme|license|makefile|thumbs\.db)"
    r"|^(log|notes|stderr|stdout)(\.txt)?$",
    re.IGNORECASE,
)
_CLUTTER_FOLDER = re.compile(r"\..*|__.*|site-packages|shuffleddata|[tv]data")
_SIDE_WORD = re.compile(
    r"args|buffer|config|hparams|logs?|metadata|metrics|notes|opt|optim|optimi[sz]er|rng|scaler"
    r"|scheduler|solverstate|states|stats|stderr|stdout|vecnormalize"
)
# Later in a name these may describe a network, as in `net_5000_games`.
_LEADING_SIDE_WORD = re.compile(r"data|examples|games?|replay|results?|samples|selfplay")
_NEUTRAL_WORD = re.compile(
    r"adamw?|best|dict|final|grad|last|latest|lr|mp|random|rank|sgd|state|steps?|train(er|ing)?"
)


def is_clutter(file: Path) -> bool:
    """Whether its name alone shows that it holds no network."""
    return bool(_CLUTTER.search(file.name))


def is_clutter_folder(name: str) -> bool:
    """Whether it is hidden, or holds Python packages or KataGo's training data."""
    return bool(_CLUTTER_FOLDER.fullmatch(name))


def side_files(files: Sequence[Path]) -> set[Path]:
    """Return the files such as `optimizer_100.pt` that belong to a network of the pool.

    A file counts as a network if its name has a word of its own, as `big_buffer.pt` does.
    """
    words = {file: re.findall("[a-z]+", stem_of(file).lower()) for file in files}
    named = (file for file in files if _has_side_word(file, words[file]))
    candidates = {file for file in named if not is_built_in(file)}
    networks = [file for file in files if file not in candidates]
    if not (candidates and networks):
        return set()
    shared = {word for file in networks for word in words[file]}
    series = any(steps_in_name(stem_of(file)) is not None for file in networks)
    places = {file.parent for file in networks if steps_in_name(file.parent.name) is not None}
    return {
        file
        for file in candidates
        if all(word in shared or _is_known(word) for word in words[file])
        and (series or file.parent in places or steps_in_name(stem_of(file)) is None)
    }


def _has_side_word(file: Path, words: Sequence[str]) -> bool:
    if words and _LEADING_SIDE_WORD.fullmatch(words[0]):
        return True
    return any(map(_SIDE_WORD.fullmatch, [*words, file.suffix[1:].lower()]))


def _is_known(word: str) -> bool:
    return any(kind.fullmatch(word) for kind in (_SIDE_WORD, _LEADING_SIDE_WORD, _NEUTRAL_WORD))

import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import FrozenInstanceError, asdict, dataclass, field, replace
from pathlib import Path
from types import MappingProxyType
from typing import Annotated

import numpy as np
import pytest

from goleague.selfplay.core.errors import LeagueError
from goleague.selfplay.core.validation import (
    FilePath,
    OneOf,
    Range,
    require_known,
    validated,
    validated_call,
)


@dataclass(frozen=True)
class Board:
    size: int = 9


@validated(kw_only=True)
class Example:
    visits: Annotated[int | None, Range(1, 100_000)] = None
    noise: Annotated[float, Range(0, 1)] = 0.0
    komi: float | None = None
    order: Annotated[str, OneOf({"random": 1, "fixed": 2})] | None = None
    resign: bool = True
    since: str | int | None = None
    book: FilePath | None = None
    record: Path | None = None
    baseline: Sequence[str] | None = None
    engine: Mapping[str, str] | None = None
    board: Board = field(default_factory=Board)

    def __post_init__(self):
        if self.visits == 13:
            raise LeagueError("Thirteen is refused.", "Give another.")


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("visits", 0, "visits must be from 1 to 100,000, not 0."),
        ("visits", 1.5, "visits must be a whole number, not 1.5."),
        ("visits", True, "visits must be a whole number, not True."),
        ("visits", "2", "visits must be a whole number, not '2'."),
        ("noise", 2000, "noise must be from 0 to 1, not 2,000."),
        ("noise", float("nan"), "noise must be from 0 to 1, not nan."),
        ("noise", True, "noise must be a number, not True."),
        ("noise", "1", "noise must be a number, not '1'."),
        ("noise", None, "noise must be a number, not None."),
        ("komi", float("nan"), "komi must be a number, not nan."),
        ("order", "swiss", "order must be one of random, fixed; not 'swiss'."),
        ("resign", 1, "resign must be true or false, not 1."),
        ("since", 1.5, "since must be text or a whole number, not 1.5."),
        ("book", 3, "book must be a path, not 3."),
        ("record", 3, "record must be a path, not 3."),
        ("baseline", "random", "baseline must be a list, not 'random'."),
        ("baseline", {"random"}, "baseline must be a list, not {'random'}."),
        ("baseline", ("a", 1), "Each baseline must be text, not 1."),
        ("engine", ["a"], "engine must be a table, not ['a']."),
        ("engine", {"a": 1}, "Each engine must be text, not 1."),
        ("board", {"size": 9}, "board must be an instance of Board, not {'size': 9}."),
    ],
)
def test_a_bad_field_is_refused_in_one_sentence(name, value, message):
    with pytest.raises(LeagueError) as caught:
        Example(**{name: value})
    assert str(caught.value) == message


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("noise", 1),
        ("book", "a.sgf"),
        ("book", Path("a.sgf")),
        ("baseline", ["a"]),
        ("baseline", ("a",)),
        ("engine", MappingProxyType({"a": "b"})),
        ("board", Board(5)),
    ],
)
def test_a_good_field_is_kept_as_it_was_given(name, value):
    assert getattr(Example(**{name: value}), name) is value


def test_numpy_scalars_become_numbers_that_json_can_store():
    example = Example(visits=np.int64(8), noise=np.float32(0.5), resign=np.False_)
    assert json.dumps([example.visits, example.noise, example.resign]) == "[8, 0.5, false]"


def test_the_class_is_a_frozen_dataclass_with_its_own_checks():
    example = Example(visits=8)
    assert asdict(example)["board"] == {"size": 9}
    assert replace(example, board=Board(5)) == Example(visits=8, board=Board(5))
    with pytest.raises(FrozenInstanceError):
        example.visits = 9
    with pytest.raises(LeagueError, match="visits must be from"):
        replace(example, visits=0)
    with pytest.raises(LeagueError, match="Thirteen") as caught:
        replace(example, visits=13)
    assert caught.value.hint == "Give another."


def test_a_call_checks_only_its_annotated_arguments():
    @validated_call
    def best(name: str, top: Annotated[int, Range(1, 50)] | None = 10, **rest):
        return name, top, rest

    assert best(3, np.int64(5), more=1) == (3, 5, {"more": 1})
    assert best("a") == ("a", 10, {})
    with pytest.raises(LeagueError, match="top must be from 1 to 50, not 51"):
        best("a", top=51)


def test_an_unknown_setting_gets_a_suggestion():
    with pytest.raises(LeagueError, match=r"there is no setting 'vists'\. Did you mean visits\?"):
        require_known(["vists"], ["visits"], "league run")
    with pytest.raises(LeagueError, match="See the flags of `league run`"):
        require_known(["x"], ["visits"], "league run")


def test_defaults_need_no_pydantic():
    script = (
        "import sys; from goleague.selfplay.core.validation import validated\n"
        "@validated\nclass A:\n    x: int = 1\n"
        "A(); print('pydantic' in sys.modules); A(2); print('pydantic' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"False", b"True"]

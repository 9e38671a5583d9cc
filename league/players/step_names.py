"""Read the training steps from the names of checkpoints and of their folders."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from enum import IntEnum
from typing import NamedTuple

from goleague.selfplay.core.errors import LeagueError

_UNITS = {"k": 10**3, "m": 10**6, "b": 10**9, "g": 10**9}
_MAX_STEPS = 10**16
_VALUE = r"\d{1,15}(?:\.\d{1,9})?(?:e\+?\d{1,2})?"
_NUMBER = re.compile(
    rf"(?<![\da-z])(?:(?P<label>[a-z]+)(?P<gap>[-_=. ]?))?(?P<value>{_VALUE})(?P<unit>[kmbg])?"
    r"(?:[-_ ]?(?P<noun>(?:time)?steps?|iters|iterations|epochs)(?![-_= ]?\d))?(?![\da-z]|\.\d)"
)
_GROUPED = re.compile(r"(?<![\da-z])[1-9]\d{0,2}([_,])\d{3}(\1\d{3})*(?!\d)")
_DATE = r"20\d\d[-_]?(0[1-9]|1[0-2])[-_]?(0[1-9]|[12]\d|3[01])([-_t ]\d\d([-_:]?\d\d){1,2})?"
_NO_STEPS = re.compile(
    r"(?<![\da-z])("
    rf"(?<!step[-_=])(?<!steps[-_=]){_DATE}(?![-_]?steps?(?![a-z]|[-_=]?\d))"
    r"|\d+-of-\d+|[a-z]*[\d.]+e-\d+|resnet(18|34|50|101|152)"
    r"|(?<=[_=])-\d+(\.\d+)?|(?<=-)-1"  # OpenSpiel calls its latest `checkpoint--1`.
    r")(?!\d)"
)
_MIN_BARE_STEPS = 10  # Folders named 0, 1 and 2 are more likely seeds.

_STEP_WORD = re.compile(r"(global|train|time)?steps?")
_ROUND_WORD = re.compile(r"it|iters?|iterations?|ep|epochs?|gen|generation")
_CHECKPOINT_WORD = re.compile(r"ck|ckpt|checkpoint|model|net|network|snapshot|weights")
_OTHER_WORD = re.compile(
    r"seed|elo|(val)?(loss|acc)|lr|rank|shard|part|size|komi|blocks|channels|filters|fp|bf|int"
    r"|batch|bs|depth|hidden|layers|width|playouts|sims|visits|reward|score|win(rate)?|wr"
)
_RUN_WORD = re.compile(r"run|exp|experiment|job|slurm|trial|fold|v|version")


class _LabelStrength(IntEnum):
    """How strongly a name suggests that one of its numbers counts the training."""

    WEAK = 0  # A number like that of `v2` or `az7` is used only if there is no other.
    BARE = 1
    CHECKPOINT = 2
    ROUND = 3
    STEP = 4


class _Number(NamedTuple):
    """A number in a name that may be the steps."""

    value: int
    strength: _LabelStrength
    head: str
    """The name up to and including the number."""


def steps_in_run(stems: Collection[str]) -> dict[str, int | None]:
    """Return the steps of each name. Among similar names, they are the number that varies."""
    families: dict[object, dict[str, list[_Number]]] = defaultdict(dict)
    texts = _without_digit_groups(stems)
    for stem, text in texts.items():
        numbers = _numbers(text)
        families[_shape(text), len(numbers)][stem] = numbers
    steps: dict[str, int | None] = {}
    constants: set[str] = set()
    for family in families.values():
        columns = list(zip(*family.values(), strict=True))
        if column := _steps_column(columns):
            steps |= {stem: number.value for stem, number in zip(family, column, strict=True)}
            constants |= {other[0].head for other in columns if not _varies(other)}
    return {
        stem: _steps_from_one_name(texts[stem], constants) for stem in stems if stem not in steps
    } | steps


def steps_in_name(stem: str) -> int | None:
    return _steps_from_one_name(_without_digit_groups([stem])[stem], ())


def steps_in_folders(names: Collection[str]) -> dict[str, int]:
    """Return the steps of the sibling folders that number checkpoints, not seeds or experiments."""
    steps = {name: n for name, n in steps_in_run(names).items() if n is not None}
    families: dict[str, dict[str, int]] = defaultdict(dict)
    for name in steps:
        if any(number.strength > _LabelStrength.WEAK for number in _numbers(name)):
            families[_shape(name)][name] = steps[name]
    counting = {
        name
        for shape, family in families.items()
        if max(family.values()) >= _MIN_BARE_STEPS and (shape == "#" or len(family) > 1)
        for name in family
    }
    return {
        name: n
        for name, n in steps.items()
        if name in counting or re.match(r"0\d{3,}", name) or labelled_steps(name) is not None
    }


def labelled_steps(stem: str) -> int | None:
    """Return the steps only if the name labels them, as `step_120` and `ckpt07` do."""
    is_plain = any(number.strength >= _LabelStrength.CHECKPOINT for number in _numbers(stem))
    return steps_in_name(stem) if is_plain else None


def runs_among(names: Sequence[str]) -> list[list[str]]:
    """Group the names that label their steps and differ only in numbers, each group in order."""
    runs: dict[str, dict[str, int]] = defaultdict(dict)
    for name in names:
        folder, _, stem = name.rpartition("/")
        if (steps := labelled_steps(stem)) is not None:
            runs[f"{folder}/{_shape(stem)}"][name] = steps
    # Where steps repeat, the other numbers tell runs apart, and there is no one order.
    plain = (run for run in runs.values() if len(set(run.values())) == len(run) > 1)
    return [sorted(run, key=run.__getitem__) for run in plain]


def place_in_run(name: str) -> tuple[str, int] | None:
    """Return the run and the steps of a player whose name labels its steps."""
    folder, _, stem = name.rpartition("/")
    if katago := re.search(r"-s(\d{1,15}[kKmMbBgG]?)-d\d", name):  # Each network size is a run.
        return name[: katago.start()], _parsed(katago[1]) or 0
    steps = labelled_steps(stem)
    return None if steps is None else (folder or _shape(stem), steps)


def steps_by_regex(regex: re.Pattern[str], *texts: str) -> int | None:
    """Read the first text that matches: its group `steps`, else its first group, else the match."""
    for match in filter(None, map(regex.search, texts)):
        found = match["steps" if "steps" in regex.groupindex else min(1, regex.groups)] or ""
        if (steps := _parsed(found)) is None and found != "-1":
            raise LeagueError(
                f"--steps-regex {regex.pattern!r} finds {found!r} in {match.string}, which is not "
                r"a number of steps. Put a group round the number alone, as in '_(\d+)_'."
            )
        return steps
    return None


def _parsed(text: str) -> int | None:
    """Read `12000`, `12_000`, `12k` or `1.2e4`. A fraction, such as a loss, gives None."""
    if not (match := re.fullmatch(rf"({_VALUE})([kmbg]?)", re.sub("[_,]", "", text.lower()))):
        return None
    value = float(match[1]) * _UNITS.get(match[2], 1)
    is_count = value < _MAX_STEPS and math.isclose(value, round(value), rel_tol=1e-12)
    return round(value) if is_count else None


def _shape(stem: str) -> str:
    return re.sub(r"(\d+e\+?(?=\d))?[\d.]+([kmKM](?![a-zA-Z]))?", "#", stem)


def _numbers(stem: str) -> list[_Number]:
    text = _NO_STEPS.sub("#", stem.lower())
    numbers = []
    for match in _NUMBER.finditer(text):
        steps, strength = _parsed(match["value"] + (match["unit"] or "")), _label_strength(match)
        if (
            steps is not None
            and strength is not None
            and not re.fullmatch(r"\d+\.0+", match["value"])
        ):
            numbers.append(_Number(steps, strength, text[: match.end()]))
    return numbers


def _without_digit_groups(stems: Collection[str]) -> dict[str, str]:
    """`model_900_000` becomes `model_900000`. Names that begin alike are read alike."""
    families: dict[str, dict[str, re.Match[str]]] = defaultdict(dict)
    for stem in stems:
        if match := _GROUPED.search(stem):
            families[stem[: match.start()]][stem] = match
    texts = {stem: stem for stem in stems}
    for head, family in families.items():
        if _is_one_number(head, [match[0] for match in family.values()]):
            for stem, match in family.items():
                texts[stem] = head + match[0].replace(match[1], "") + stem[match.end() :]
    return texts


def _is_one_number(head: str, spellings: Sequence[str]) -> bool:
    """Whether `_` groups digits. It does not in `128_200`, nor in `19_001` beside `19_002`."""
    if re.search(r"steps?[-_=]$", head, re.IGNORECASE) or "," in spellings[0]:
        return True
    if all(text.endswith("_000") for text in spellings):
        return True
    is_constant = len({text.partition("_")[0] for text in spellings}) == 1 < len(set(spellings))
    return not is_constant and any(re.search("_0|_.*_", text) for text in spellings)


def _label_strength(number: re.Match[str]) -> _LabelStrength | None:
    """Return None for a number that is surely not the steps."""
    label, noun, is_joined = number["label"] or "", number["noun"] or "", not number["gap"]
    rest = number.string[number.end() :]
    if label == "s" and is_joined and (number["unit"] or re.match(r"-d\d", rest)):
        return _LabelStrength.STEP  # KataGo counts samples.
    for word, strength in ((_STEP_WORD, _LabelStrength.STEP), (_ROUND_WORD, _LabelStrength.ROUND)):
        if word.fullmatch(label) or word.fullmatch(noun):
            return strength
    if _OTHER_WORD.fullmatch(label) or number["unit"] in ("b", "g"):  # 20b has twenty blocks.
        return None
    if _CHECKPOINT_WORD.fullmatch(label):
        return _LabelStrength.CHECKPOINT
    if _RUN_WORD.fullmatch(label) or (is_joined and label in ("b", "c", "d", "f")):
        return None if rest else _LabelStrength.WEAK
    return _LabelStrength.WEAK if label and is_joined else _LabelStrength.BARE


def _varies(column: Sequence[_Number]) -> bool:
    return len({number.value for number in column}) > 1


def _steps_column(columns: Sequence[Sequence[_Number]]) -> Sequence[_Number] | None:
    """Choose the steps. A column holds the numbers at one position in similar names."""
    strong = [column for column in columns if column[0].strength > _LabelStrength.WEAK]
    varying = list(filter(_varies, strong or columns))
    best = max(varying, key=_column_rank, default=None)
    if best and best[0].strength == _LabelStrength.STEP:
        for rounds in (column for column in varying if column[0].strength == _LabelStrength.ROUND):
            by_round = [
                steps for _, steps in sorted(zip(_values(rounds), _values(best), strict=True))
            ]
            if by_round != sorted(by_round):  # The steps start again with each epoch.
                return rounds
    return best


def _column_rank(column: Sequence[_Number]) -> tuple[int, int, int]:
    """Rank by label first. Then prefer numbers at round intervals, and then distinct ones."""
    values = _values(column)
    interval = math.gcd(*values)
    return (
        max(column[0].strength, _LabelStrength.CHECKPOINT),
        interval * (interval >= 5),
        len(set(values)),
    )


def _values(column: Sequence[_Number]) -> list[int]:
    return [number.value for number in column]


def _steps_from_one_name(stem: str, constants: Collection[str]) -> int | None:
    """Choose the number with the clearest label, or the largest. Skip a run's `constants`."""
    numbers = [number for number in _numbers(stem) if number.head not in constants]
    if not re.fullmatch(r"[a-zA-Z]+\d+", stem):
        numbers = [number for number in numbers if number.strength > _LabelStrength.WEAK]
    best = max(
        numbers, key=lambda n: (max(n.strength, _LabelStrength.CHECKPOINT), n.value), default=None
    )
    return best.value if best else None

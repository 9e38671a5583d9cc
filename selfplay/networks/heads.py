"""Turn a model's outputs into a `Prediction`. What is ambiguous is refused, and never guessed."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, TypeAlias

import torch
from torch import Tensor

from goleague.selfplay.core.errors import PlayerError
from goleague.selfplay.core.game import Game
from goleague.selfplay.networks.head_names import LEADS, OUTCOMES, VALUES, Head, heads_text
from goleague.selfplay.networks.network import Prediction

NamedOutputs: TypeAlias = dict[str | int, Any]
"""A model's outputs in order, each under its name or else its place."""

_NO_VALUE = "has no value head, so its search takes every unfinished game to be even."
_NO_PASS = "has no output for the pass, which is given the probability of an average move."
_WIDEST_VALUE = 3
_MOST_VALUES = 8  # An output with more is likelier to be the distribution of one value.
_POLICY_NAME = re.compile(r"(p|pi|policy|priors?|(action_)?(logits|probs))(_\w+)?")
_VALUE_NAME = re.compile(r"v|(v_|values?_?)(head|out|output)?")
_LEAD_NAME = re.compile(r"(score_?)?lead")
_DOUBTFUL_NAME = re.compile(r"win|prob|logit|sigmoid|score|lead|margin|moves")


def named_outputs(outputs: Any) -> NamedOutputs:
    """Flatten one output, or any nest of tuples, lists, dicts and dataclasses."""
    leaves = enumerate(_leaves(outputs, ""))
    return {name or place: leaf for place, (name, leaf) in leaves}


def _leaves(outputs: Any, name: str) -> Iterator[tuple[str, Any]]:
    if hasattr(outputs, "_asdict"):
        outputs = outputs._asdict()
    elif is_dataclass(outputs):
        outputs = {field.name: getattr(outputs, field.name) for field in fields(outputs)}
    elif isinstance(outputs, tuple | list):
        outputs = dict(enumerate(outputs))
    if not isinstance(outputs, Mapping):
        yield name, outputs
        return
    for key, inner in outputs.items():
        path = f"{name}.{key}" if name else key if isinstance(key, str) else ""
        yield from _leaves(inner, path)


@dataclass(frozen=True)
class HeadReader:
    """How to read one model's outputs."""

    heads: tuple[Head, ...]
    lacks_pass: bool
    has_outcome_logits: bool
    """Whether a win/draw/loss head gives logits, and not probabilities."""
    policy_shape: tuple[int, ...]
    """The shape of one position's policy, without any axes of length 1."""
    tells_draws: bool
    """Whether the game has a use for the chance of a draw."""

    @classmethod
    def of(
        cls,
        outputs: Any,
        rows: int,
        heads: Sequence[Head] | None,
        game: type[Game],
        is_from_loader: bool,
    ) -> "HeadReader":
        """Learn from a batch of outputs. Raises PlayerError if they are ambiguous or do not fit."""
        found = _OutputSample(named := named_outputs(outputs), rows, game)
        if heads is None:
            heads = found.inferred_heads(isinstance(outputs, tuple | list), is_from_loader)
        lacks_pass, has_logits, shape = False, False, tuple[int, ...]()
        for head in heads:
            output = found.required(head)
            if head.meaning == "policy":
                lacks_pass = game.lacks_pass(output.shape[1])
                shape = tuple(n for n in _output_of(head, named).shape[1:] if n > 1)
            elif head.meaning in OUTCOMES:
                has_logits = not _are_chances(output)
        return cls(tuple(heads), lacks_pass, has_logits, shape, game.has_draws)

    @property
    def value_head(self) -> Head | None:
        return next((head for head in self.heads if head.meaning in VALUES), None)

    @property
    def notes(self) -> tuple[str, ...]:
        """Say what stands in for each head that the model lacks."""
        return (_NO_VALUE,) * (self.value_head is None) + (_NO_PASS,) * self.lacks_pass

    def other_values(self) -> Iterator[tuple[Head, ...]]:
        """Yield its heads with each other meaning that the value's output could have."""
        if value := self.value_head:
            for meaning in VALUES:
                if meaning != value.meaning and _width_of(meaning) == _width_of(value.meaning):
                    yield tuple(
                        it._replace(meaning=meaning) if it == value else it for it in self.heads
                    )

    def policy(self, outputs: NamedOutputs, rows: int) -> Tensor:
        """Return the policy as the model gives it, in logits or probabilities."""
        head = next(head for head in self.heads if head.meaning == "policy")
        return _read(head, outputs, rows)

    def prediction(self, outputs: NamedOutputs, logits: Tensor) -> Prediction:
        rows, moves = logits.shape
        value = lead = draw = None
        for head in self.heads:
            meaning = head.meaning
            if meaning in OUTCOMES:
                outcomes = _read(head, outputs, rows)
                outcomes = outcomes.softmax(1) if self.has_outcome_logits else outcomes
                value = outcomes[:, meaning.index("w")] - outcomes[:, meaning.index("l")]
                if self.tells_draws and "d" in meaning:
                    draw = outcomes[:, meaning.index("d")]
            elif meaning in VALUES:
                value = _as_value(meaning, _read(head, outputs, rows).flatten())
            elif meaning in LEADS:
                lead = _signed(meaning, _read(head, outputs, rows).flatten())
        if self.lacks_pass:  # The pass is as likely as the average move.
            passes = logits.new_full((rows, 1), -math.log(moves))
            logits = torch.cat([logits.log_softmax(1), passes], 1)
        if value is None:  # Our compiler needs each output to depend on the inputs.
            value = 0 * logits[:, 0].tanh()
        return Prediction(logits, value, lead, draw=draw)


def _width_of(value_or_lead: str) -> int:
    return len(value_or_lead) if value_or_lead in OUTCOMES else 1


def _read(head: Head, outputs: NamedOutputs, rows: int) -> Tensor:
    output: Tensor = _output_of(head, outputs)
    matrix = output.float().reshape(rows, -1)
    return matrix if head.part is None else matrix[:, head.part : head.part + 1]


def _output_of(head: Head, outputs: NamedOutputs) -> Any:
    if isinstance(head.output, str):
        return outputs.get(head.output)
    return dict(enumerate(outputs.values())).get(head.output)


def _as_value(meaning: str, output: Tensor) -> Tensor:
    if meaning.endswith("win-logit"):
        output = output.sigmoid()
    return _signed(meaning, output if meaning.endswith("value") else 2 * output - 1)


def _signed(meaning: str, output: Tensor) -> Tensor:
    return -output if meaning.startswith("-") else output


def _are_chances(output: Tensor) -> bool:
    tolerance = max(2e-3, 2 * torch.finfo(output.dtype).eps)
    return bool((output >= 0).all() and ((output.float().sum(1) - 1).abs() < tolerance).all())


class _OutputSample:
    """One batch of a model's outputs, from which their meanings are told or checked."""

    def __init__(self, outputs: NamedOutputs, rows: int, game: type[Game]) -> None:
        self._outputs, self._rows, self._game = outputs, rows, game
        self._widths = {key: self._width(output) for key, output in outputs.items()}

    def required(self, head: Head) -> Tensor:
        """Return a head's output with a row for each position, if it can have that meaning."""
        output = _output_of(head, self._outputs)
        width = self._width(output)
        if head.part is not None:
            width = int(head.part < width)
        if not (width > 1 if head.meaning == "policy" else width == _width_of(head.meaning)):
            place = head.output if isinstance(head.output, str) else head.output + 1
            raise PlayerError(
                f"its output {place!r} cannot be the {head.text}: {self._described()}.",
                "Mend --heads. There, value:0 is the first of several numbers in one output."
                if width > 1
                else "Mend --heads.",
            )
        matrix: Tensor = output.reshape(self._rows, -1)
        return matrix

    def inferred_heads(self, is_tuple: bool, is_from_loader: bool) -> list[Head]:
        """A loader's tuple goes by its order, and so do outputs that an exporter has named."""
        if is_from_loader:
            goes_by_place = is_tuple or not any(map(_name, self._outputs))
        else:
            goes_by_place = not any(_is_meaningful(_name(key)) for key in self._outputs)
        if goes_by_place and (heads := self._by_place(is_from_loader)):
            return heads
        if heads := self._by_name():
            places = {key: place for place, key in enumerate(self._outputs)}
            return [it._replace(output=places[it.output]) if goes_by_place else it for it in heads]
        if max(self._widths.values(), default=0) <= 1:
            raise PlayerError(
                f"none of its outputs can be a policy: {self._described()}.",
                "It must return an array with a number for each move.",
            )
        raise PlayerError(
            f"the meaning of its outputs is ambiguous: {self._described()}.",
            f"Name them with --heads, as in --heads {self._example()}. A head is policy, value, "
            "win, win-logit, lead, wdl or wl with its letters in any order, or _ if unused.",
        )

    def _by_place(self, third_is_lead: bool) -> list[Head] | None:
        """Recognise a policy, a value and perhaps a lead, before outputs that are none of these."""
        policy, value, third, *_ = (*self._widths.values(), 0, 0, 0)
        rest = list(self._widths.values())[2:]
        may_be_ownership = self._game.lacks_pass(policy) and policy + 1 in rest
        if policy <= 1 or value != 1 or may_be_ownership or (1 in rest and not third_is_lead):
            return None
        return [Head("policy", 0), Head("value", 1), *[Head("lead", 2)] * (third == 1)]

    def _by_name(self) -> list[Head] | None:
        """Recognise heads that have the usual names, or that are the only ones of their width."""
        widths = {key: width for key, width in self._widths.items() if width}
        wide = [key for key, width in widths.items() if width > _WIDEST_VALUE]
        named = [key for key in wide if _POLICY_NAME.fullmatch(_name(key))]
        policies = [key for key in named if _name(key) == "policy"] or named or wide
        if len(policies) != 1:
            return None
        del widths[policies[0]]
        leads = [key for key in widths if widths[key] == 1 and _LEAD_NAME.fullmatch(_name(key))]
        others = [key for key in widths if key not in leads]
        values = [Head(it, key) for key in others if (it := self._named_value(key))]
        if not values and len(others) == 1 and widths[others[0]] == 1:
            values = [] if _DOUBTFUL_NAME.search(_name(others[0])) else [Head("value", others[0])]
        if len(values) != bool(others) or len(leads) > 1:
            return None
        return [Head("policy", policies[0]), *values, *(Head("lead", key) for key in leads)]

    def _named_value(self, key: str | int) -> str | None:
        name, width = _name(key), self._widths[key]
        if width == 1 and _VALUE_NAME.fullmatch(name):
            return "value"
        return name if name in OUTCOMES and len(name) == width else None

    def _width(self, output: object) -> int:
        """Return how many numbers it has for each position, or 0 if it is no such output."""
        if not isinstance(output, Tensor) or output.numel() % self._rows:
            return 0
        return output.numel() // self._rows

    def _described(self) -> str:
        parts = [
            f"{width}" if isinstance(key, int) else f"{width} ({key!r})"
            for key, width in list(self._widths.items())[:12]
        ]
        return f"for one position, the outputs have the lengths {' and '.join(parts) or '0'}"

    def _example(self) -> str:
        """Return a `--heads` that fits the outputs' widths."""
        widths, values = list(self._widths.values()), {1: "value", 2: "wl", 3: "wdl"}
        if max(widths) <= _WIDEST_VALUE:
            return "policy,value"
        heads = [Head(values[width], at) for at, width in enumerate(widths) if width in values]
        for at, key in enumerate(self._widths):
            if _VALUE_NAME.fullmatch(_name(key)) and 0 < widths[at] <= _MOST_VALUES:
                heads.append(Head("value", at, part=0))
        return heads_text([Head("policy", widths.index(max(widths))), *heads[:1]])


def _is_meaningful(name: str) -> bool:
    is_head = any(it.fullmatch(name) for it in (_POLICY_NAME, _VALUE_NAME)) or name in OUTCOMES
    return is_head or bool(_DOUBTFUL_NAME.search(name))


def _name(key: str | int) -> str:
    """Return an output's own name, without those of what holds it."""
    return re.split("[./]", key)[-1].lower() if isinstance(key, str) else ""

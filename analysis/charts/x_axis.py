"""A horizontal axis: where its values are drawn, and where its ticks are."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

_LOG_SKEW, _FEW = 5, 8
_CALENDAR = ("year", "decade")


@dataclass(frozen=True)
class XAxis:
    """An axis of steps, hours, budgets, dates or folder names."""

    title: str
    values: pl.Series
    is_log: bool = False
    ticks_at_values: bool = False

    @classmethod
    def of(cls, values: pl.Series, title: str, is_log: bool | None = None) -> "XAxis":
        """By default the axis is logarithmic if most values are far smaller than the largest."""
        values = values.drop_nulls().unique(maintain_order=True)
        if not values.dtype.is_numeric():
            return cls(title, values)
        positive = np.sort(values.filter(values > 0).to_numpy())
        if is_log is None:
            is_log = len(positive) > 3 and positive[-1] > _LOG_SKEW * np.median(positive)
        return cls(title, values, bool(is_log and len(positive)))

    @property
    def is_text(self) -> bool:
        return self.values.dtype == pl.String

    @property
    def is_calendar(self) -> bool:
        return self.title.lower() in _CALENDAR

    def coordinates(self, values: Iterable[Any]) -> list[Any]:
        """Return where each value is drawn. On a logarithmic axis, 0 is drawn left of the rest."""
        if self.is_text:
            return list(values)
        zero = self._least() / 2 if self.is_log else 0
        return [value or zero for value in values]

    def ticks(self, is_narrow: bool = False) -> dict[float, str] | None:
        """Return the label at each coordinate, or None where evenly spaced numbers will do."""
        if self.is_text:
            return None
        if self.is_calendar:
            return {year: str(year) for year in self.values} if len(self.values) < 6 else None
        if self.ticks_at_values and len(self.values) <= _FEW:
            return {value: f"{value:,g}" for value in self.values}
        if not self.is_log:
            return None
        low, high = self._least(), self.values.to_numpy().max()
        steps = (1,) if is_narrow or high > 800 * low else (1, 3) if high > 20 * low else (1, 2, 5)
        marks = [
            m * 10.0**p for p in range(-9, 19) for m in steps if low <= m * 10.0**p <= 1.2 * high
        ]
        marks = [*[0] * (self.values == 0).any(), *(marks if len(marks) > 1 else (low, high))]
        return dict(zip(self.coordinates(marks), (short(mark, 3) for mark in marks), strict=True))

    def _least(self) -> float:
        return float(self.values.filter(self.values > 0).to_numpy().min())


def short(number: float, digits: int = 6) -> str:
    """Return `25k` for 25,000."""
    thousands = min((len(f"{abs(number):.0f}") - 1) // 3, 3)
    rounded = float(f"{number / 1000**thousands:z.{digits}g}")
    return f"{np.format_float_positional(rounded, trim='-')}{' kMB'[thousands]}".strip()

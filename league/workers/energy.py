"""Read the energy counters of CPUs (Linux's RAPL) and of NVIDIA's GPUs (NVML)."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TypeAlias

import pynvml

EnergyCounter: TypeAlias = Callable[[], float | None]
"""Returns the joules since its last call, or None at first and whenever it cannot be read."""

_POWERCAP = "/sys/class/powercap"


class RaplCounter:
    """The sum of the CPUs' packages and their memory. Call it before a zone wraps around twice."""

    def __init__(self) -> None:
        self._folder = Path(os.environ.get("LEAGUE_POWERCAP") or _POWERCAP)
        self._last: dict[Path, int] = {}

    def __call__(self) -> float | None:
        last, self._last = self._last, {}
        try:
            self._last = now = {zone: _number(zone / "energy_uj") for zone in self._zones()}
            if not now or now.keys() != last.keys():
                return None
            gains = ((now[z] - last[z]) % (_number(z / "max_energy_range_uj") + 1) for z in now)
            return sum(gains) / 1e6 or None  # In a virtual machine, it may stand still.
        except (OSError, ValueError):  # On most systems, only root may read it.
            return None

    def _zones(self) -> list[Path]:
        """`core` and `uncore` are parts of a package, and `psys` includes all of them."""
        names = {zone: (zone / "name").read_text() for zone in self._folder.glob("intel-rapl:*")}
        return [zone for zone, name in names.items() if name.startswith(("package", "dram"))]


class NvmlCounter:
    """One GPU's total energy, which GPUs count from Volta on."""

    def __init__(self, uuid: str) -> None:
        self._uuid, self._handle = uuid, None
        self._last: int | None = None

    def __call__(self) -> float | None:
        last, self._last = self._last, None
        try:
            if self._handle is None:
                pynvml.nvmlInit()
                self._handle = pynvml.nvmlDeviceGetHandleByUUID(self._uuid)
            self._last = millijoules = int(pynvml.nvmlDeviceGetTotalEnergyConsumption(self._handle))
        except pynvml.NVMLError:
            return None
        return None if last is None or millijoules < last else (millijoules - last) / 1000


def _number(file: Path) -> int:
    return int(file.read_text())

"""Energy counters, on mock files and a mock of NVML, and how a worker divides what they count."""

from itertools import count
from pathlib import Path

import pynvml
import pytest

from goleague.league.workers import cost_meter
from goleague.league.workers.cost_meter import CostMeter, MachineShare
from goleague.league.workers.energy import NvmlCounter, RaplCounter
from goleague.selfplay.arena.requests import GameResult
from goleague.selfplay.core.cost import Cost
from support.powercap import ZONES, write_zones


def test_rapl_counts_packages_and_memory_once_and_wraps_around(monkeypatch):
    monkeypatch.setenv("LEAGUE_POWERCAP", "powercap")
    counter = RaplCounter()
    write_zones(Path("powercap"), joules=990)
    assert counter() is None
    write_zones(Path("powercap"), joules=995)
    assert counter() == pytest.approx(3 * 5)
    write_zones(Path("powercap"), joules=1015)
    assert counter() == pytest.approx(3 * 20)
    assert counter() is None  # It stands still.


@pytest.mark.parametrize("spoil", [Path.unlink, lambda file: file.write_text("")])
def test_a_zone_that_cannot_be_read_gives_no_partial_sum(monkeypatch, spoil):
    monkeypatch.setenv("LEAGUE_POWERCAP", "powercap")
    counter, answers = RaplCounter(), []
    for joules in range(5):
        write_zones(Path("powercap"), joules)
        if joules == 2:
            spoil(Path("powercap", next(iter(ZONES)), "energy_uj"))
        answers.append(counter())
    assert answers == [None, 3, None, None, 3]


def test_nvml_gives_joules_or_nothing(monkeypatch):
    counter, readings = NvmlCounter("GPU-0123"), [7_000, 9_500, 100, None, 400, 1_400]
    assert (counter(), counter()) == (None, None)  # No machine has that GPU.

    def total_energy(handle):
        assert handle == "GPU-0123"
        if (millijoules := readings.pop(0)) is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return millijoules

    monkeypatch.setattr(pynvml, "nvmlInit", lambda: None)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByUUID", str)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetTotalEnergyConsumption", total_energy)
    assert [counter() for _ in range(6)] == [None, 2.5, None, None, None, 1.0]


@pytest.mark.parametrize(
    ("cpu", "gpu", "network", "engine"),
    [(80, 300, (20, 900), 320), (None, 300, (None, 900), None), (80, None, (None, None), 320)],
)
def test_energy_is_divided_by_cpu_time_and_by_time_on_the_gpu(
    monkeypatch, cpu, gpu, network, engine
):
    """In one second the machine is busy for 8 CPU seconds, and two workers share each GPU."""
    now, busy = [0.0], count(0, 8)
    monkeypatch.setattr(cost_meter.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(cost_meter, "busy_cpu_seconds", lambda: next(busy))
    meter = CostMeter(MachineShare(cores=16, gpus=2, workers_per_gpu=2), lambda: cpu, lambda: gpu)
    meter.resume()
    now[0] = 100.0
    meter.resume()  # The pause counts for nothing.
    now[0] = 101.0
    costs = Cost(10, 500, 6.0, 2.0, 6.0), Cost(10, None, 8.0, 32.0)
    (result,) = meter.complete([GameResult(0, "B", *[None] * 7, costs=costs)])
    assert result.costs == (
        Cost(10, 500, 6.0, 2.0, 3.0, 1.5, *network),
        Cost(10, None, 8.0, 32.0, None, 2.0, engine),
    )

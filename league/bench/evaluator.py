"""Time `Evaluator.submit` beside `torch.save`, and a Python loop while the games are played."""

import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch import Tensor, nn

from goleague.league.bench.harness import Case, Options, say
from goleague.league.config import Settings
from goleague.league.tournament.evaluator.evaluator import Evaluator
from goleague.selfplay.games.go.alphago_zero_net import AlphaGoZeroNet

_BLOCKS, _CHANNELS = 6, 96
_SUBMISSIONS, _LOOP_SECONDS = 20, 5.0


class OwnClass(nn.Module):
    """A network that is in no built-in format, so that its code is sent with its weights."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.board_size, self.network = size, AlphaGoZeroNet(size, _BLOCKS, _CHANNELS)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        prediction = self.network(planes)
        return prediction.policy, prediction.value


def measure(options: Options) -> list[Case]:
    size, seconds = (options.sizes or [9])[0], options.seconds or _LOOP_SECONDS
    model, steps = OwnClass(size), range(options.repetitions or _SUBMISSIONS)
    settings = Settings(encoding="alphago-zero", precision=1)  # The games outlast the benchmark.
    alone = _loop_speed(seconds)
    with tempfile.TemporaryDirectory() as folder:
        evaluator = Evaluator(Path(folder, "ratings"), settings)
        try:
            ours, theirs = [], []
            for step in steps:
                ours.append(_seconds(partial(evaluator.submit, model, step)))
                file = Path(folder, f"{step}.pt")
                theirs.append(_seconds(partial(_save, model, file)))
                if not step:
                    say("the first step, which starts the worker")
                    evaluator.wait()
            beside = _loop_speed(seconds)
            evaluator.wait(0)  # This raises an error if the games have stopped.
        finally:
            evaluator.close(wait=False)
    details = {
        "parameters": sum(weights.numel() for weights in model.parameters()),
        "first_call": ours[0],
        "slowest_call": max(ours),
    }
    medians = statistics.median(ours), statistics.median(theirs)
    return [
        Case("submit", "torch.save", "median seconds", *medians, details, better="lower"),
        Case("a loop beside the games", "the loop alone", "turns per second", beside, alone),
    ]


def _save(model: nn.Module, file: Path) -> None:
    torch.save(model.state_dict(), file)


def _seconds(call: Callable[[], None]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def _loop_speed(seconds: float) -> float:
    """Run pure Python, which any thread that held the GIL would slow down."""
    turns, end = 0, time.perf_counter() + seconds
    while time.perf_counter() < end:
        turns += 1
    return turns / seconds

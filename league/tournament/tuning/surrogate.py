"""A Gaussian process from BoTorch that predicts the Elo of each setting in the unit cube."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from botorch.acquisition import AcquisitionFunction, PosteriorMean, UpperConfidenceBound
from botorch.fit import fit_gpytorch_mll
from botorch.models import SingleTaskGP
from botorch.optim import optimize_acqf
from gpytorch.mlls import ExactMarginalLogLikelihood

from goleague.ratings.units import ELO, Floats
from goleague.selfplay.networks.threads import torch_threads

_OPTIMISM = 2.0  # The next trial maximises the mean plus this many standard deviations.


class Surrogate:
    """It is fitted to each trial's gap in Elo, whose error is known from the number of games."""

    def __init__(self, settings: Floats, points: Floats, games: Floats, seed: int) -> None:
        wins, losses = points + 0.5, games - points + 0.5
        gaps, variances = ELO * np.log(wins / losses), ELO**2 * (1 / wins + 1 / losses)
        self._seed, self._dimensions = seed, settings.shape[1]
        with self._repeatable():
            columns = (torch.from_numpy(column)[:, None] for column in (gaps, variances))
            self._model = SingleTaskGP(torch.from_numpy(settings), *columns)
            fit_gpytorch_mll(ExactMarginalLogLikelihood(self._model.likelihood, self._model))

    def most_promising(self) -> Floats:
        return self._maximum_of(UpperConfidenceBound(self._model, beta=_OPTIMISM**2))

    def best(self) -> Floats:
        """Return the model's best setting. The best single trial is usually just the luckiest."""
        return self._maximum_of(PosteriorMean(self._model))

    def elo_at(self, settings: Floats) -> Floats:
        with self._repeatable(), torch.no_grad():
            return np.array(self._model.posterior(torch.from_numpy(settings)).mean[:, 0].tolist())

    def _maximum_of(self, function: AcquisitionFunction) -> Floats:
        cube = torch.tensor([[0.0], [1.0]], dtype=torch.float64).repeat(1, self._dimensions)
        with self._repeatable():
            best, _ = optimize_acqf(function, cube, q=1, num_restarts=4, raw_samples=256)
        return np.array(best[0].tolist())

    @contextmanager
    def _repeatable(self) -> Iterator[None]:
        """Run with a fixed seed on one thread, and hide BoTorch's warnings about its retries."""
        with (
            torch_threads(1),
            torch.random.fork_rng(devices=[]),
            warnings.catch_warnings(action="ignore"),
        ):
            torch.default_generator.manual_seed(self._seed)
            yield

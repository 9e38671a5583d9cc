"""How much work the networks of one arena have done."""

from dataclasses import dataclass


@dataclass
class InferenceStats:
    """The running totals of one arena's networks."""

    evaluations: int = 0
    batches: int = 0
    network_seconds: float = 0.0
    """The processor time of the thread that runs the networks."""

"""The recipe `fast` beside itself without each of its parts, after the same CPU time."""

from goleague.league.bench.harness import Case, Options
from goleague.league.bench.recipes import Terms, contest

WITHOUT = {
    "no-gumbel": "--search gumbel=0,noise=0.25,trust=0,final_temperature=0.1",
    "no-playout-cap": "--search quick=0,settled=0",
    "no-auxiliary": "--no-auxiliary",
    "no-pooling": "--no-pooling",
    "no-katago-inputs": "--inputs alphago-zero",
    "no-bootstrap": "--bootstrap 0",
    "no-muon": "--optimiser sgd --learning-rate 0.02 --weight-decay 0.0002",
}


def measure(options: Options) -> list[Case]:
    return contest(WITHOUT, Terms(7, 8.5, 150), options)

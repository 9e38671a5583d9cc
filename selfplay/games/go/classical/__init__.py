"""Play without a network: learnt rollouts, and alpha-beta over a linear evaluation."""

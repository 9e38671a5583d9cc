"""Who plays: finding checkpoints, the PLAYER notation, identities and cost estimates."""

"""Train a network: one loop, which recipes set up. Its host plays the games and keeps them."""

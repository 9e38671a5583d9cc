"""`league train`: settings, workers and a record for the training loop."""

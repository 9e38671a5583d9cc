"""The check of a chess network's loader, which `league check` runs."""

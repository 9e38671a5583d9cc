"""The check of a shogi network's loader, which `league check` runs."""

"""Read-only questions about leagues, records and checkpoints, for commands and for pages."""

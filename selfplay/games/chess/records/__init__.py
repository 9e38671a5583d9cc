"""PGN records and EPD books."""

"""`league train` and `league fit`: their settings, their games, and what they write down."""

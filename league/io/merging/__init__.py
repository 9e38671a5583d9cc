"""Join leagues, and the tables that were exported from them."""

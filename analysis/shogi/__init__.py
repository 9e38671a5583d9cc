"""What shogi gives the analyses."""

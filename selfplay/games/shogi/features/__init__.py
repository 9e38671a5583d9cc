"""The input planes of networks that play shogi."""

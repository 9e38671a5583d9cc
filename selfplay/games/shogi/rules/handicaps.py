"""The usual handicaps. Gote is the stronger player, lacks some pieces, and moves first."""

_GOTES_RANKS = {
    "lance": "lnsgkgsn1/1r5b1",
    "right-lance": "1nsgkgsnl/1r5b1",
    "bishop": "lnsgkgsnl/1r7",
    "rook": "lnsgkgsnl/7b1",
    "rook-lance": "lnsgkgsn1/7b1",
    "two-piece": "lnsgkgsnl/9",
    "three-piece": "lnsgkgsn1/9",
    "four-piece": "1nsgkgsn1/9",
    "five-piece": "2sgkgsn1/9",
    "left-five-piece": "1nsgkgs2/9",
    "six-piece": "2sgkgs2/9",
    "left-seven-piece": "2sgkg3/9",
    "right-seven-piece": "3gkgs2/9",
    "eight-piece": "3gkg3/9",
    "ten-piece": "4k4/9",
}

HANDICAPS = {
    name: f"{ranks}/ppppppppp/9/9/9/PPPPPPPPP/1B5R1/LNSGKGSNL w - 1"
    for name, ranks in _GOTES_RANKS.items()
}
"""The SFEN of each, by the name of the book that plays it."""

"""All that is particular to Go. Shared code reaches it through `game.py`.

Each entry imports only those that are listed below it.

    alphago_zero_net.py  our own network, as users build it
    gtp_server.py        `league gtp`: one of our players as an engine
    game.py              Go behind the Game interface
    players.py           Go's kinds of PLAYER, and their options
    referee.py           the result of a game that an engine left with dead stones
    varied_openings.py   openings for players who would otherwise repeat a game
    bench_kernels.py     kernels for benchmarks
    conventions/         the check of a user's loader
    networks/            readers of KataGo's and Leela Zero's files
    records/             SGF
    protocol/            both ends of GTP, and the commands of well-known engines
    classical/           pattern rollouts and alpha-beta, which need no network
    features/            the input planes of networks
    rules/               the board, legal moves, playouts and scoring
"""

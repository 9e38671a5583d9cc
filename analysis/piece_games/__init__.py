"""What the analyses of chess and shogi share: games in which pieces move and are captured."""

"""Results and progress in a terminal. Users' text is never read as markup."""

"""Networks of every format behind one interface, and fast ways to run them."""

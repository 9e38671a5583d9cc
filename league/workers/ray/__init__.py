"""`--ray`: the same workers on the nodes of a cluster, with one agent on each node."""

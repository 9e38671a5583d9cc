"""`--ray`: the same workers on the nodes of a cluster, each node's under a foreman."""

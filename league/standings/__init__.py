"""From a league or from files of results to standings."""

"""Controllers that split the tasks of a swarm."""

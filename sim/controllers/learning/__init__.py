"""The swarm's learners. `actors` and `options` are all that a run needs; the rest trains them, with torch."""

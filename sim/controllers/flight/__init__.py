"""Controllers of the flight tier."""

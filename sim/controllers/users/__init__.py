"""Controllers of the users tier."""

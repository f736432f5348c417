"""Finding the controllers and models that a run names, built in or the user's own, and telling them apart."""

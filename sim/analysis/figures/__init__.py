"""The figures. A drawing function returns a `Plate`, or `None` where it does not apply."""

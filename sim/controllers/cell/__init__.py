"""Controllers that decide which devices of a cell upload."""

"""Files of numbers. `formats` reads any of them into a `Sheet`, which `trace` and `track` then interpret."""

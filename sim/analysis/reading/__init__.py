"""Finding result folders, checking them, grouping them and streaming their tables."""

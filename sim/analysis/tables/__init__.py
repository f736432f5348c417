"""Statistics over seeds, as DataFrames of numbers and as tables for people."""

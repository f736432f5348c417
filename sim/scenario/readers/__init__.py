"""Other people's files.

Each format has a reader that gives a `Sheet`, and `formats` picks it. `track`, `positions`, `tasks` and `trace`
then say what a sheet means, whatever its format was.
"""

"""The two offline HTML pages: the report and the replay."""

"""How an analysis ends badly."""


class AnalysisError(ValueError):
    """A folder or an argument cannot be used. The message names the place and the cause. Exit status 2."""

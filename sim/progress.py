"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Takes what is being done, how much of it is done, and how much there is. It may be called very often."""


def silent(label: str, done: int, total: int) -> None:
    """Report nothing."""

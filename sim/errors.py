"""The two ways in which a command ends badly. Each message names the place, the cause and the remedy."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from traceback import format_exception


class InputError(ValueError):
    """A scenario, a file or an argument is wrong. Exit status 2."""


class RunError(RuntimeError):
    """A run could not go on. Exit status 1."""


class UserCodeError(RunError):
    """A user's own code raised the exception in `__cause__`, whose traceback is theirs to read."""

    def users_traceback(self) -> str:
        """From the first frame that is not the simulator's own."""
        cause = self.__cause__ or self
        frames, ours = cause.__traceback__, ("sim", "contextlib")
        while frames and frames.tb_frame.f_globals.get("__name__", "").partition(".")[0] in ours:
            frames = frames.tb_next
        return "".join(format_exception(type(cause), cause, frames))


@contextmanager
def users_code(place: str) -> Iterator[None]:
    """Mark what is raised inside as the user's own to read."""
    try:
        yield
    except (Exception, SystemExit) as error:
        raise UserCodeError(f"{place} raised {type(error).__name__}: {error}") from error


def suggestion(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or all of them."""
    choices = list(choices)
    near = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {near[0]}?" if near else f"Choose from: {', '.join(choices)}."

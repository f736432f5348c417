"""Where and when a scenario begins, for the files that give degrees or dates."""

from dataclasses import dataclass

from sim.scenario.readers.geodesy import Place

EARLIEST_DATE_S = 6e8
"""A time this far from 0 is a date, in seconds since 1970. No run is so long, and few logs are older than 1989."""


@dataclass
class Origin:
    """The first file that needs either sets it, and the others share it."""

    place: Place | None = None
    date_s: float | None = None

    def start_s(self, first_s: float, given_s: float | None) -> float:
        """The time at which the run starts, on the clock of a file that begins at `first_s`."""
        if abs(first_s) < EARLIEST_DATE_S:
            return given_s or 0.0
        if self.date_s is None:
            self.date_s = first_s if given_s is None else given_s
        return self.date_s if given_s is None else given_s

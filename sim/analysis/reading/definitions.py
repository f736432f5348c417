"""How a metric is named, scaled and placed. A result of format 2 or later brings these along."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Definition:
    title: str
    unit: str = ""
    scale: float = 1.0
    """From the stored SI value to `unit`."""
    better: Literal["lower", "higher"] | None = None
    group: str | None = None
    """The title of the summary's table that it stands in."""
    digits: int = 4
    beside: tuple[str, ...] = ()
    """The metrics without which it would mislead."""
    caveat: str = ""
    minimum: float | None = 0.0
    maximum: float | None = None
    role: str | None = None
    """`objective` ranks the controllers, `misses` says how often they broke a limit, and `gap` sets them beside
    the optimum."""

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def noun(self) -> str:
        """The title within a sentence. An abbreviation keeps its capitals."""
        return self.title if self.title[:2].isupper() else self.title[:1].lower() + self.title[1:]

    @property
    def sign(self) -> int:
        """Times a value, this is greater where the value is better."""
        return 1 if self.better == "higher" else -1

    @property
    def is_share(self) -> bool:
        return self.unit.startswith("%")

    @property
    def is_compared(self) -> bool:
        """Whether it is shown against a baseline, and over a varied key."""
        return bool(self.group and self.better)


Definitions = Mapping[str, Definition]

"""How a metric is named, scaled and placed. A result of format 2 or later brings these along."""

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
    maximum: float | None = None

    @property
    def heading(self) -> str:
        return f"{self.title} ({self.unit})" if self.unit else self.title

    @property
    def is_share(self) -> bool:
        return self.unit.startswith("%")

    @property
    def is_compared(self) -> bool:
        """Whether it is shown against a baseline, and over a varied key."""
        return bool(self.group and self.better)

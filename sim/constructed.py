"""The base of what users subclass: controllers and models."""

from typing import Self


class Constructed:
    """Keeps its constructor's arguments, which tell two objects of one class apart in results."""

    made_with: tuple[tuple[object, ...], dict[str, object]]

    def __new__(cls, *arguments: object, **named: object) -> Self:
        made = super().__new__(cls)
        vars(made)["made_with"] = arguments, named  # a frozen dataclass would refuse an assignment
        return made

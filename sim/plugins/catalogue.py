"""Where controllers come from: the built-in ones, installed packages, and a user's own files and modules."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from copy import deepcopy
from dataclasses import dataclass, field
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, cast

from sim.control import Controller, Options
from sim.controllers import BUILTINS, Builtin
from sim.errors import users_code
from sim.plugins.fingerprint import fingerprint
from sim.plugins.loading import class_of, concrete_class, load_class, load_installed, names_code
from sim.scenario import Scenario
from sim.scenario.validation import validated
from sim.tiers import TIERS, Tier

ENTRY_POINTS = "uav_mec_sim.controllers"
OWN = "your own "

Named = str | Controller | type[Controller]
"""A name, `path/to/file.py:Class`, `module:Class`, a class, or an object."""


@dataclass(frozen=True)
class ControllerSpec:
    """How to make a controller. A built-in one is not imported until it is needed."""

    tier: str
    name: str
    source: Builtin | Controller | type[Controller]
    has_registered_name: bool = True
    hashes: Mapping[str, str] = field(default_factory=dict)
    """The fingerprint of a user's own."""
    given_options: Mapping[str, Any] = field(default_factory=dict)

    @property
    def built_in(self) -> bool:
        return isinstance(self.source, Builtin)

    @property
    def stored_name(self) -> str:
        """For a scenario file, where a user's class must not be taken for a built-in namesake."""
        return ("" if self.has_registered_name else OWN) + self.name.lower()

    def load(self) -> type[Controller]:
        source: object = self.source
        if isinstance(source, Builtin):
            source = resolve_name(f"sim.controllers.{self.tier}.{self.name}:{source.class_name}")
        return cast(type[Controller], class_of(source))

    def options_type(self) -> type[Options]:
        if isinstance(self.source, Builtin) and self.source.options:
            return cast(type[Options], resolve_name(self.source.options))
        return self.load().options_type

    @cached_property
    def options(self) -> Options:
        return validated(self.options_type(), self.given_options, f"controllers.{self.name.lower()}")

    def blamed_for(self, doing: str) -> AbstractContextManager[None]:
        """Inside, an error in a user's controller is reported as theirs."""
        return nullcontext() if self.built_in else users_code(doing)

    def build(self, scenario: Scenario) -> Controller:
        """The controller, ready for a run. A user's own gets a copy of the scenario, which it cannot spoil."""
        options = self.options
        with self.blamed_for(f"starting {self.name}"):
            controller = self.source if isinstance(self.source, Controller) else self.load()()
            controller.attach(scenario if self.built_in else deepcopy(scenario), options)
        return controller


def find(named: Named) -> list[ControllerSpec]:
    """The controllers that go by this name: none, one, or one for each of several tiers."""
    if not isinstance(named, str):
        return [_own(named)]
    if names_code(named):
        return [_own(load_class(named, "controller"))]
    name = named.strip().lower()
    built_in = [ControllerSpec(builtin.tier, name, builtin) for builtin in BUILTINS if builtin.name == name]
    return built_in or [_own(loaded, name) for loaded in load_installed(ENTRY_POINTS, name)]


def default_of(tier: Tier) -> ControllerSpec:
    return next(spec for spec in find(tier.default_controller) if spec.tier == tier.name)


def _own(thing: Any, name: str | None = None) -> ControllerSpec:
    bases = [tier.controller for tier in TIERS]
    kind = concrete_class(
        thing, *bases, called="sim.control's " + " or ".join(base.__name__ for base in bases)
    )
    tier = next(tier for tier in TIERS if issubclass(kind, tier.controller))
    return ControllerSpec(tier.name, name or kind.__name__, thing, name is not None, fingerprint(thing))

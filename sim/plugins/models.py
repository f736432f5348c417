"""A user's own channel, arrival and mobility models: from what names them to a scenario that has them."""

from collections.abc import Iterable, Mapping
from typing import Any

from sim.errors import InputError, suggestion, users_code
from sim.physics.model import Model
from sim.plugins.catalogue import OWN
from sim.plugins.fingerprint import fingerprint
from sim.plugins.loading import concrete_class, installed_names, load_class, load_installed, names_code
from sim.scenario import Overrides, Scenario, Source, load

ENTRY_POINTS = "uav_mec_sim.models"

NamedModel = str | Model | type[Model]
"""An entry point's name, `path/to/file.py:Class`, `module:Class`, a class, or an object."""
Models = Mapping[str, NamedModel] | Iterable[str]
"""By the key that each replaces, such as `tasks.arrivals`: as a dictionary, or as a list of `KEY=NAME`."""


def load_with_models(
    source: Source, overrides: Overrides = (), seed: int | None = None, models: Models = ()
) -> Scenario:
    """The scenario, with these models and the installed ones that its `[models]` table names."""
    scenario, named = load(source, overrides, seed), model_pairs(models)
    for key, name in scenario.model_names.items():
        if key not in named and key not in scenario.models:
            named[key] = _from_file(key, name, scenario)
    if not named:
        return scenario
    found = {key: make_model(one) for key, one in named.items()}
    stored = {f"models.{key}": _stored_name(named[key], model) for key, model in found.items()}
    return load(scenario, stored, models=found)


def model_pairs(models: Models) -> dict[str, NamedModel]:
    if isinstance(models, Mapping):
        pairs = dict(models)
    elif isinstance(models, Iterable) and not isinstance(models, str):
        pairs = dict(map(_pair, models))
    else:
        pairs = dict([_pair(models)])
    for key in pairs:
        if str(key).count(".") != 1:
            raise InputError(
                f"{key} names no model. A model's key is such as tasks.arrivals or links.channel."
            )
    return pairs


def model_hashes(scenario: Scenario) -> dict[str, str]:
    """Hashes of the code and arguments of the user's own models."""
    return {
        f"{key}_{part}": digest
        for key, own in scenario.models.items()
        for part, digest in fingerprint(own).items()
    }


def _pair(text: Any) -> tuple[str, NamedModel]:
    if not isinstance(text, str) or "=" not in text:
        raise InputError(f"the model {text!r:.80} needs its key, as in tasks.arrivals=file.py:Class.")
    key, _, name = text.partition("=")
    return key.strip(), name.strip()


def _from_file(key: str, name: str, scenario: Scenario) -> str:
    remedy = f"--model {key}=file.py:Class"
    if name.startswith(OWN):
        raise InputError(f"{scenario.name}: models.{key} was {name}. Give that class again, as {remedy}.")
    if names_code(name):
        raise InputError(
            f"{scenario.name}: models.{key} may only be a name. Use {remedy} if you trust its code."
        )
    return name


def make_model(named: NamedModel) -> Model:
    thing: Any = named
    if isinstance(named, str):
        thing = load_class(named, "model") if names_code(named) else _installed(named)
    kind = concrete_class(thing, Model, called="ChannelModel, ArrivalModel or MobilityModel")
    with users_code(f"making {kind.__name__}"):
        model: Model = thing() if thing is kind else thing
    return model


def _installed(name: str) -> Any:
    if loaded := load_installed(ENTRY_POINTS, name.lower()):
        return loaded[0]
    others = suggestion(name, names) + " " if (names := installed_names(ENTRY_POINTS)) else ""
    raise InputError(f"there is no installed model {name}. {others}Give your own as file.py:Class.")


def _stored_name(named: NamedModel, model: Model) -> str:
    """For the scenario that is stored with a result, which must not run with the built-in model instead."""
    return named.lower() if isinstance(named, str) and not names_code(named) else OWN + type(model).__name__

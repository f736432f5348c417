"""A scenario, controller or policy, packed for a worker with the user's files that it needs on another machine."""

import io
import pickle
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sim.errors import InputError
from sim.plugins.fingerprint import digest, fingerprint, sources_behind
from sim.plugins.loading import class_of
from sim.plugins.models import make_model
from sim.plugins.sources import Sources, sources_of, with_imports
from sim.results.folder import write_whole
from sim.scenario import Scenario


class Bundle(NamedTuple):
    content: str | Path | bytes
    """A name; a path inside the one folder of `files`, such as `file.py:Class`; or a pickled class or object."""
    files: Sources
    digest: str
    """Of all of it, but not of where its files lie."""

    @contextmanager
    def unpacked(self, scratch: Path | None = None) -> Iterator[Any]:
        """What was packed, from copies of its files in `scratch`, or else from the originals.

        Its modules are forgotten afterwards, since the worker's next run may bring others of the same names.
        """
        roots = [scratch.resolve() / str(k) if scratch else root for k, root in enumerate(self.files)]
        paths, search_path = set(), sys.path.copy()
        try:
            for root, files in zip(roots, self.files.values(), strict=True):
                for name, content in files.items():
                    paths.add(str(root / name))
                    if scratch:
                        write_whole(root / name, content)
                    elif (root / name).read_bytes() != content:
                        raise InputError(f"{root / name} has changed since the comparison began.")
                if any(name.endswith(".py") for name in files):
                    sys.path.insert(0, str(root))
            if isinstance(self.content, Path):
                yield str(roots[0] / self.content)
            else:
                yield self.content if isinstance(self.content, str) else pickle.loads(self.content)
        finally:
            sys.path[:] = search_path
            for name, module in list(sys.modules.items()):
                if getattr(module, "__dict__", {}).get("__file__") in paths:
                    del sys.modules[name]


class ScenarioBundle(NamedTuple):
    """A user's models travel apart from their scenario, since their files must be in place before it is unpickled."""

    pickled: bytes
    """With its key in the place of each such model."""
    models: Mapping[str, Bundle]

    @classmethod
    def of(cls, scenario: Scenario, models: Mapping[str, Bundle]) -> "ScenarioBundle":
        keys = {id(model): key for key, model in scenario.models.items()}

        class Pickler(pickle.Pickler):
            def persistent_id(self, value: object) -> str | None:
                return keys.get(id(value))

        Pickler(file := io.BytesIO()).dump(scenario)
        return cls(file.getvalue(), models)

    def scenario(self, unpack: Callable[[Bundle], Any]) -> Scenario:
        models = {key: make_model(unpack(packed)) for key, packed in self.models.items()}

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, key: str) -> object:
                return models[key]

        scenario: Scenario = Unpickler(io.BytesIO(self.pickled)).load()
        return scenario


def bundle(named: object) -> Bundle:
    """Pack a name, `file.py:Class`, `module:Class`, a class or an object. Its module must have been imported."""
    if not isinstance(named, str):
        hashes = fingerprint(named)  # first, since an object keeps the hash of its arguments
        return Bundle(_pickled(named), sources_behind(named), digest([hashes, named]))
    source, _, class_name = named.rpartition(":")
    if source.lower().endswith(".py"):
        path = Path(source).resolve()
        return _of_files(Path(f"{path.name}:{class_name}"), {path.parent: with_imports(path.parent, [path])})
    return _of_files(named, sources_of([source]))


def bundle_files(folder: Path, names: Iterable[str]) -> Bundle:
    """Pack some of a folder's files. Unpacking gives a folder that holds them."""
    return _of_files(Path(), {folder.resolve(): {name: (folder / name).read_bytes() for name in names}})


def _of_files(content: str | Path, files: Sources) -> Bundle:
    return Bundle(content, files, digest(list(files.values())))


def _pickled(thing: object) -> bytes:
    import cloudpickle  # type: ignore[import-untyped]

    try:
        return bytes(cloudpickle.dumps(thing))
    except (TypeError, pickle.PicklingError) as error:
        name = class_of(thing).__name__
        raise InputError(
            f"{name} cannot be sent to a worker: {error}. Make that part when it is first needed, as in start()."
        ) from None

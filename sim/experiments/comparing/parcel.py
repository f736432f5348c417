"""A controller packed for another process, with the user's source files that it needs on another machine."""

import inspect
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path

from sim.errors import InputError
from sim.plugins.catalogue import Named, find
from sim.plugins.sources import sources_of, with_imports
from sim.results.folder import write_whole


@dataclass(frozen=True)
class Parcel:
    named: str | bytes
    """What the user wrote, or a pickled class or object."""
    root: Path
    """Where `sources` were read."""
    sources: dict[str, bytes]
    file: str | None = None
    """The source that `file.py:Class` names."""
    state: bytes = b""
    """What tells a class or an object from its namesakes, besides the sources."""

    @property
    def digest(self) -> str:
        return sha256(repr((sorted(self.sources.items()), self.state)).encode()).hexdigest()

    @contextmanager
    def unpacked(self, folder: Path | None) -> Iterator[Named]:
        """The controller, from copies of its sources in `folder`, or else from the originals.

        Its modules are forgotten afterwards, since the worker's next run may bring others of the same names.
        """
        root, path = (folder or self.root).resolve(), sys.path.copy()
        for name, content in self.sources.items():
            if folder:
                write_whole(root / name, content)
            elif (root / name).read_bytes() != content:
                raise InputError(f"{root / name} has changed since the comparison began.")
        if self.sources:
            sys.path.insert(0, str(root))
        try:
            yield self._controller(root)
        finally:
            sys.path[:] = path
            files = {str(root / name) for name in self.sources}
            for name, module in list(sys.modules.items()):
                if getattr(module, "__dict__", {}).get("__file__") in files:
                    del sys.modules[name]

    def _controller(self, root: Path) -> Named:
        if isinstance(self.named, str):
            return f"{root / self.file}:{self.named.rpartition(':')[2]}" if self.file else self.named
        thing: Named = pickle.loads(self.named)
        if (kind := _kind(thing)).__module__ == "__main__":
            kind.__module__ = "__script__"  # or the result would record the hash of the worker's own script
        return thing


def pack(named: Named) -> Parcel:
    if not isinstance(named, str):
        return _pack_object(named)
    source = named.rpartition(":")[0]
    if source.lower().endswith(".py"):
        path = Path(source).resolve()
        return Parcel(named, path.parent, with_imports(path.parent, [path]), path.name)
    return Parcel(named, *_module_sources(source))


def _pack_object(thing: Named) -> Parcel:
    import cloudpickle  # type: ignore[import-untyped]

    kind = _kind(thing)
    try:
        pickled = cloudpickle.dumps(thing)
        state = b"" if thing is kind else cloudpickle.dumps(getattr(thing, "__dict__", None))
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"{find(thing)[0].name} cannot be sent to a worker: {error}. Make that part in its start()."
        ) from None
    with suppress(OSError, TypeError):  # a class from a prompt has no source
        state += inspect.getsource(kind).encode()
    return Parcel(pickled, *_module_sources(kind.__module__), state=state)


def _kind(thing: Named) -> type:
    return thing if isinstance(thing, type) else type(thing)


def _module_sources(name: str) -> tuple[Path, dict[str, bytes]]:
    """Nothing for an installed module, which the workers have too."""
    return next(iter(sources_of([name]).items()), (Path(), {}))

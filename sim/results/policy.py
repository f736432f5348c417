"""A policy folder: `policy.json`, which is written last, and weights as safetensors. Nothing is pickled."""

import json
from hashlib import sha256
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ConfigDict
from safetensors import SafetensorError

from sim.arrays import Columns
from sim.errors import InputError
from sim.results.folder import write_whole

FORMAT = 1
CARD, WEIGHTS, CHECKPOINT = "policy.json", "weights.safetensors", "checkpoint.safetensors"

Curve = dict[str, list[int | float | None]]
"""A learning curve, column by column."""


class Card(BaseModel):
    """What `policy.json` says of the weights beside it."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    tier: str
    controller: str
    version: int
    """The learner's, which changes when weights would mean something else."""
    fits: dict[str, Any]
    """What a world must share with the one that it was trained on."""
    recipe: dict[str, Any]
    """All that shaped it."""
    curve: Curve


class Policy(NamedTuple):
    card: Card
    weights: Columns
    sha256: str
    """Of the weights' file."""
    folder: Path | None = None
    """Where it was read from."""

    @classmethod
    def of(cls, card: Card, weights: Columns) -> Self:
        return cls(card, weights, sha256(_pack(weights)).hexdigest())


class Checkpoint(NamedTuple):
    """A training that is under way. Its curve's last row says how far it has come."""

    recipe: dict[str, Any]
    curve: Curve
    state: Columns


def write_policy(folder: Path, policy: Policy) -> None:
    write_whole(folder / WEIGHTS, _pack(policy.weights))
    fields = {"format": FORMAT, "sha256": policy.sha256, **policy.card.model_dump()}
    write_whole(folder / CARD, json.dumps(fields, indent=1).encode())


def read_policy(folder: Path) -> Policy:
    if not (folder / CARD).is_file():
        if (folder / CHECKPOINT).is_file():
            raise InputError(f"{folder} holds a training that has not ended. Finish it with train --resume.")
        raise InputError(f"{folder} is not a policy: it has no {CARD}. Give a folder that train wrote.")
    try:
        fields = json.loads((folder / CARD).read_bytes())
        if fields["format"] > FORMAT:
            raise InputError(
                f"{folder} is a policy of format {fields['format']}, and this release reads format {FORMAT}. "
                "Upgrade uav-mec-sim."
            )
        card, digest = Card.model_validate(fields), fields["sha256"]
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        raise _damaged(folder / CARD) from None
    try:
        data = (folder / WEIGHTS).read_bytes()
        if sha256(data).hexdigest() == digest:
            return Policy(card, safetensors.numpy.load(data), digest, folder)
    except (OSError, SafetensorError, KeyError):
        pass
    raise _damaged(folder / WEIGHTS)


def write_checkpoint(folder: Path, recipe: dict[str, Any], curve: Curve, state: Columns) -> None:
    """One file, so that its parts always belong together."""
    notes = np.frombuffer(json.dumps([recipe, curve]).encode(), np.uint8)
    write_whole(folder / CHECKPOINT, _pack(state | {"__notes__": notes}))


def read_checkpoint(folder: Path) -> Checkpoint:
    try:
        state = safetensors.numpy.load((folder / CHECKPOINT).read_bytes())
        recipe, curve = json.loads(state.pop("__notes__").tobytes())
    except (OSError, SafetensorError, ValueError, KeyError):
        raise _damaged(folder / CHECKPOINT) from None
    return Checkpoint(recipe, curve, state)


def _pack(arrays: Columns) -> bytes:
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged or missing. Copy it again, or train anew in another folder.")

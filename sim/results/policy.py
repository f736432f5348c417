"""A policy folder: `policy.json`, which is written last, and weights as safetensors. Nothing is pickled."""

import json
from collections.abc import Mapping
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

FORMAT = 2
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
    """What the learner says that a world must share with the one that it was trained on."""
    world: dict[str, Any] | None = None
    """That world's keys. Format 1 does not have them."""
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
    """A training that is under way. Recipes and curves are by tier, and a curve's last row says how far it is."""

    recipes: dict[str, dict[str, Any]]
    curves: dict[str, Curve]
    state: Columns


def write_policies(folder: Path, policies: Mapping[str, Policy]) -> None:
    """Policies that were trained together each get a folder under their tier's name."""
    for tier, policy in policies.items():
        write_policy(folder / tier if len(policies) > 1 else folder, policy)


def read_policies(folder: Path) -> list[Policy]:
    """What `write_policies` wrote."""
    parts = [] if (folder / CARD).is_file() else sorted(card.parent for card in folder.glob(f"*/{CARD}"))
    return [read_policy(part) for part in parts or [folder]]


def holds_policies(folder: Path) -> bool:
    return any(folder.glob(CARD)) or any(folder.glob(f"*/{CARD}"))


def learning_table(policies: Mapping[str, Policy]) -> Columns | None:
    """Their curves, one after another. Several are told apart by the column `tier`."""
    curves = {tier: policy.card.curve for tier, policy in policies.items() if policy.card.curve}
    rows = [
        dict(zip(curve, row, strict=True)) | ({"tier": tier} if len(curves) > 1 else {})
        for tier, curve in curves.items()
        for row in zip(*curve.values(), strict=False)
    ]
    keys = dict.fromkeys(key for row in rows for key in row)
    return {
        key: np.array([np.nan if row.get(key) is None else row[key] for row in rows]) for key in keys
    } or None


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
                f"{folder} is a policy of format {fields['format']}, and this release reads up to format {FORMAT}. "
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


def write_checkpoint(folder: Path, checkpoint: Checkpoint) -> None:
    """One file, so that its parts always belong together."""
    notes = np.frombuffer(json.dumps([checkpoint.recipes, checkpoint.curves]).encode(), np.uint8)
    write_whole(folder / CHECKPOINT, _pack(checkpoint.state | {"__notes__": notes}))


def read_checkpoint(folder: Path) -> Checkpoint:
    try:
        state = safetensors.numpy.load((folder / CHECKPOINT).read_bytes())
        recipes, curves = json.loads(state.pop("__notes__").tobytes())
    except (OSError, SafetensorError, ValueError, KeyError):
        raise _damaged(folder / CHECKPOINT) from None
    return Checkpoint(recipes, curves, state)


def _pack(arrays: Columns) -> bytes:
    return safetensors.numpy.save({name: np.asarray(array, order="C") for name, array in arrays.items()})


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged or missing. Copy it again, or train anew in another folder.")

"""What a comparison compares: controllers, and stored policies under names of their own."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from sim.errors import InputError
from sim.plugins.bundle import Bundle, bundle, bundle_files
from sim.plugins.catalogue import Named, find
from sim.plugins.choice import parts_of, split_tier
from sim.plugins.fingerprint import digest
from sim.results.policy import CARD, WEIGHTS, read_policy

Policies = Mapping[Named, str | os.PathLike[str]]
"""Folders that `train` wrote, each under a name to show, or under the user's own class that it is a policy of."""


class Contender(NamedTuple):
    name: str
    controllers: list[Named]
    """One, or one for each of several tiers."""
    own: dict[str, Named]
    """Those that are the user's own, by name."""
    bundles: list[tuple[str | None, Bundle]]
    """The same for a worker, each with its tier if one was named."""
    policy: Bundle | None = None


def read_contenders(controllers: Named | Iterable[Named], policies: Policies) -> list[Contender]:
    if isinstance(controllers, str):
        controllers = [name.strip() for name in controllers.split(",")]
    listed: list[Named] = list(controllers) if isinstance(controllers, Iterable) else [controllers]
    if "" in listed or not (listed or policies):
        raise InputError("--controllers needs names with commas between them, such as urm,optimal.")
    found: dict[str, Contender] = {}
    for contender in map(_contender, listed):
        # Namesakes may take part if their results tell them apart.
        key = digest([contender.name, [dict(find(one)[0].hashes) for one in contender.own.values()]])
        if found.setdefault(key, contender) is not contender:
            raise InputError(
                f"{contender.name} is listed twice. To compare its options, use --vary controllers.NAME.OPTION=A,B."
            )
    contenders = list(found.values())
    for name, folder in policies.items():
        contenders.append(_stored(name, Path(folder).expanduser(), contenders))
    return contenders


def _contender(named: Named) -> Contender:
    parts, names, own, bundles = parts_of(named), [], {}, []
    for tier, part in map(split_tier, parts):
        spec = next(iter(find(part)), None)
        name = spec.name if spec else str(part)  # `choose` explains an unknown name
        names.append(f"{tier}={name}" if tier else name)
        bundles.append((tier, bundle(part)))
        if spec and not spec.built_in:
            own[spec.name] = part
    return Contender("+".join(names), parts, own, bundles)


def _stored(name: Named, folder: Path, others: list[Contender]) -> Contender:
    """The policy's card names its controller. A card never runs code, so a user's class must be given."""
    learner = read_policy(folder).card.controller
    own = {key: one for other in others for key, one in other.own.items()}
    if not isinstance(name, str) or ".py:" in name.lower() or name.endswith(f":{learner}"):
        contender = _contender(name)
    elif learner in own or (not {*learner} & {*":."} and any(one.name == learner for one in find(learner))):
        contender = _contender(own.get(learner, learner))._replace(name=name.strip())
    else:
        raise InputError(
            f"{folder} is a policy of {learner}, which is neither built in nor installed. "
            "List its class in --controllers, or write --policy file.py:Class=DIR."
        )
    if not contender.name or contender.name in (other.name for other in others):
        raise InputError(f"the policy in {folder} needs a name that no other controller or policy has.")
    return contender._replace(policy=bundle_files(folder, [CARD, WEIGHTS]))

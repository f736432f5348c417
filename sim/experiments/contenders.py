"""What a comparison compares: controllers, and stored policies under names of their own."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from sim.errors import InputError
from sim.plugins.bundle import Bundle, bundle, bundle_files
from sim.plugins.catalogue import Named, find
from sim.plugins.choice import as_list, parts_of, split_tier
from sim.plugins.fingerprint import digest
from sim.plugins.loading import names_code
from sim.results.policy import CARD, WEIGHTS, Policy, read_policies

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
    transfer: bool = False
    """Whether the policy may come from another world."""


def read_contenders(
    controllers: Named | Iterable[Named], policies: Policies, transfer: bool = False
) -> list[Contender]:
    if isinstance(controllers, str):
        controllers = [name.strip() for name in controllers.split(",")]
    listed = as_list(controllers)
    if "" in listed or not (listed or policies):
        raise InputError("--controllers needs names with commas between them, such as urm,optimal.")
    if transfer and not policies:
        raise InputError("--transfer is for stored policies. Give one, as --policy NAME=DIR.")
    found: dict[str, Contender] = {}
    for contender in (_contender(parts_of(one)) for one in listed):
        # Namesakes may take part if their results tell them apart.
        key = digest([contender.name, [dict(find(one)[0].hashes) for one in contender.own.values()]])
        if found.setdefault(key, contender) is not contender:
            raise InputError(
                f"{contender.name} is listed twice. To compare its options, use --vary controllers.NAME.OPTION=A,B."
            )
    contenders = list(found.values())
    for name, folder in policies.items():
        contenders.append(_stored(name, Path(folder).expanduser(), contenders)._replace(transfer=transfer))
    return contenders


def _contender(parts: list[Named]) -> Contender:
    names, own, bundles = [], {}, []
    for tier, part in map(split_tier, parts):
        spec = next(iter(find(part)), None)
        name = spec.name if spec else str(part)  # `choose` explains an unknown name
        names.append(f"{tier}={name}" if tier else name)
        bundles.append((tier, bundle(part)))
        if spec and not spec.built_in:
            own[spec.name] = part
    return Contender("+".join(names), parts, own, bundles)


def _stored(name: Named, folder: Path, others: list[Contender]) -> Contender:
    """The policies' cards name their controllers. A card never runs code, so a user's class must be given."""
    stored = read_policies(folder)
    if not isinstance(name, str) or ".py:" in name.lower() or name.endswith(f":{stored[0].card.controller}"):
        contender = _contender(parts_of(name))
    else:
        own = {key: one for other in others for key, one in other.own.items()}
        contender = _contender([_learner(policy, own) for policy in stored])._replace(name=name.strip())
    if not contender.name or contender.name in (other.name for other in others):
        raise InputError(f"the policy in {folder} needs a name that no other controller or policy has.")
    parts = [policy.folder.relative_to(folder) for policy in stored if policy.folder]
    files = [(part / file).as_posix() for part in parts for file in (CARD, WEIGHTS)]
    return contender._replace(policy=bundle_files(folder, files))


def _learner(policy: Policy, own: Mapping[str, Named]) -> Named:
    tier, name = policy.card.tier, policy.card.controller
    if name in own:
        return own[name]
    if not names_code(name) and any((spec.tier, spec.name) == (tier, name) for spec in find(name)):
        return f"{tier}={name}"
    raise InputError(
        f"{policy.folder} is a policy of {name}, which is neither built in nor installed. "
        "List its class in --controllers, or write --policy file.py:Class=DIR."
    )

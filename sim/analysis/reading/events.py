"""What happened in a run, and which work was lost by it."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

import pandas as pd

from sim.analysis.reading.run import Run, printable

_TEXTS = {
    "uav_fails": "UAV {node} fails",
    "uav_returns": "UAV {node} returns",
    "battery_empty": "UAV {node}'s battery is empty",
    "link_fails": "Link {node}–{peer} fails",
    "link_returns": "Link {node}–{peer} returns",
    "device_off": "Device {node} goes off",
    "device_on": "Device {node} comes on",
    "user_off": "User {node} leaves",
    "user_on": "User {node} arrives",
    "user_battery_empty": "User {node}'s battery is empty",
    "weights": "The devices' weights change",
}
# The outcome of the work that an event destroys.
_OUTCOMES = {
    "uav_fails": "uav_failed",
    "battery_empty": "battery_empty",
    "link_fails": "link_failed",
    "user_off": "user_failed",
    "user_battery_empty": "user_battery_empty",
}


def events(run: Run) -> pd.DataFrame:
    """In order of time: `time_s`, `kind`, `node`, `peer`, and a `text` such as "UAV 1 fails"."""
    found = run.tables["events"].read(["time_s", "kind", "node", "peer"])
    found = found.sort_values("time_s", kind="stable", ignore_index=True)
    return found.assign(text=list(map(_text, found["kind"], found["node"], found["peer"])))


def _text(kind: str, node: int, peer: int) -> str:
    if kind in _TEXTS:
        return _TEXTS[kind].format(node=node, peer=peer)
    return printable(kind).replace("_", " ").capitalize() + (f" ({node})" if node >= 0 else "")


def lost_work(run: Run, slots: range | None = None) -> Iterator[pd.DataFrame]:
    """Blocks of lost pieces and tasks: `slot`, `source`, `target`, `bits`, `lost_s` and `outcome`.

    A task's ends are its access node and its server, or both its user if that was the cause.
    """
    shared = ["slot", "bits", "lost_s", "outcome"]
    for pieces in run.tables["pieces"].blocks([*shared, "source", "target"], slots):
        yield pieces[pieces["outcome"] != "done"]
    for tasks in run.tables["tasks"].blocks([*shared, "user", "access", "server"], slots):
        lost = tasks[tasks["outcome"] != "done"]
        own, user = lost["outcome"].str.startswith("user_"), lost["user"]
        yield lost.assign(source=user.where(own, lost["access"]), target=user.where(own, lost["server"]))


def event_losses(run: Run, happened: pd.DataFrame) -> pd.DataFrame:
    """For each of `events(run)`, the bits lost `at_once`, and `later` while its node or link stayed down."""
    times_s: list[float] = happened["time_s"].tolist()
    outages: dict[tuple[str, frozenset[int]], list[int]] = defaultdict(list)
    moments = {}
    for event, (kind, node, peer) in enumerate(happened[["kind", "node", "peer"]].values.tolist()):
        if kind in _OUTCOMES:
            outages[_OUTCOMES[kind], frozenset({node, peer} - {-1})].append(event)
            moments[_OUTCOMES[kind], times_s[event]] = event

    def cause(source: int, target: int, lost_s: float, outcome: str) -> int | None:
        """The latest outage of the work's own nodes. Work that a relay lost is known by its time alone."""
        suspects = []
        for nodes in ({source, target}, {target}, {source}):
            own = outages.get((outcome, frozenset(nodes)), [])
            suspects += own[: bisect_right(own, lost_s, key=times_s.__getitem__)][-1:]
        if (outcome, lost_s) in moments:
            suspects.append(moments[outcome, lost_s])
        return max(suspects, key=times_s.__getitem__, default=None)

    losses = {"at_once": [0.0] * len(times_s), "later": [0.0] * len(times_s)}
    for block in lost_work(run) if outages else ():
        rows = block[["source", "target", "lost_s", "outcome", "bits"]].dropna().values.tolist()
        for source, target, lost_s, outcome, bits in rows:
            if (blamed := cause(source, target, lost_s, outcome)) is not None:
                losses["at_once" if lost_s == times_s[blamed] else "later"][blamed] += bits
    return pd.DataFrame(losses)

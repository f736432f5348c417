"""From a validated file to a `Scenario`. Units end here."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sim.errors import InputError, suggestion
from sim.physics.model import Model
from sim.scenario.cell import build_devices
from sim.scenario.events import build_events, checked_random_events
from sim.scenario.flight import build_flight
from sim.scenario.model import Scenario
from sim.scenario.nodes import Nodes
from sim.scenario.spec import Spec
from sim.scenario.stations import build_stations
from sim.scenario.swarm import build_links, build_tasks
from sim.scenario.uavs import build_uavs
from sim.scenario.users import build_users


def build(spec: Spec, name: str, folder: Path, models: Mapping[str, Model]) -> Scenario:
    """`models` are the user's own, by key."""
    assert spec.uavs.count and spec.slot_s
    tables = {key for key, value in spec if value is not None}
    uav_nodes = Nodes("UAV", spec.uavs.count, spec.seed, spec.slots, spec.slot_s, spec.area_m, folder, models)
    if spec.origin_deg:
        uav_nodes.inputs.origin.place = (spec.origin_deg[0], spec.origin_deg[1])
    device_nodes = replace(uav_nodes, noun="device", count=(spec.devices and spec.devices.count) or 0)
    user_nodes = replace(uav_nodes, noun="user", count=(spec.users and spec.users.count) or 0)
    station_nodes = replace(uav_nodes, noun="station", count=(spec.stations and spec.stations.count) or 0)
    uavs, stations = build_uavs(spec.uavs, uav_nodes), build_stations(spec.stations, station_nodes)
    scenario = Scenario(
        name=name,
        folder=folder,
        spec=spec,
        seed=spec.seed,
        slots=spec.slots,
        slot_s=spec.slot_s,
        warmup_slots=min(int(spec.warmup_fraction * spec.slots + 1e-6), spec.slots - 1),
        queueing=spec.queueing,
        bounds=spec.bounds,
        uavs=uavs,
        links=build_links(spec.links, uav_nodes) if spec.links else None,
        tasks=build_tasks(spec.tasks, uav_nodes),
        devices=build_devices(spec.devices, spec.channel, device_nodes, uavs) if spec.devices else None,
        users=build_users(spec.users, user_nodes, uavs, stations) if spec.users else None,
        stations=stations,
        flight=build_flight(spec.uavs, uav_nodes, uavs.position_m),
        events=build_events(
            spec.events, tables, {"uav": uav_nodes, "device": device_nodes, "user": user_nodes}
        ),
        random_events=checked_random_events(spec.random_events, tables, spec.slot_s),
        traces=uav_nodes.traces,  # all kinds of node share these dictionaries
        inputs=uav_nodes.inputs,
        arrays=uav_nodes.arrays,
        models=dict(models),
    )
    for key in scenario.model_names:
        if key not in uav_nodes.model_keys:
            raise InputError(
                f"there is no model {key} to replace here. {suggestion(key, uav_nodes.model_keys)}"
            )
    return scenario

"""From a validated file to a `Scenario`. Units end here."""

import math
from pathlib import Path

import numpy as np

from sim.arrays import sealed
from sim.errors import InputError
from sim.physics.flight import Rotor
from sim.scenario import model, placement, spec
from sim.scenario.reader import Nodes, check_range
from sim.scenario.values import Trace, Uniform

MEGA, GIGA = 1e6, 1e9


def build(file: spec.Spec, name: str, folder: Path) -> model.Scenario:
    assert file.uavs.count and file.slot_s
    uav_keys = Nodes("uavs", file.uavs.count, file.seed, file.slots, folder)
    device_keys = Nodes("devices", (file.devices and file.devices.count) or 0, file.seed, file.slots, folder)
    uavs = _uavs(file.uavs, uav_keys)
    links = _links(file.links, uav_keys) if file.links else None
    tasks = _tasks(file.tasks or spec.Tasks(size_mbit=0.0), uav_keys)
    devices = _devices(file, device_keys, uavs) if file.devices else None
    events = [_event(file, index, uav_keys, device_keys) for index in range(len(file.events))]
    return model.Scenario(
        name=name,
        folder=folder,
        spec=file,
        traces=uav_keys.traces | device_keys.traces,
        seed=file.seed,
        slots=file.slots,
        slot_s=file.slot_s,
        warmup_slots=min(int(file.warmup_fraction * file.slots + 1e-6), file.slots - 1),
        queueing=file.queueing,
        bounds=file.bounds,
        uavs=uavs,
        links=links,
        tasks=tasks,
        devices=devices,
        events=tuple(sorted(events, key=lambda event: event.time_s)),
        random_events=_random_events(file, file.slot_s),
    )


def _uavs(uavs: spec.Uavs, keys: Nodes) -> model.Uavs:
    position = placement.uav_positions_m(uavs, keys)
    frequency = keys.values(uavs, "uavs.cpu_ghz", GIGA)
    cycles = keys.values(uavs, "uavs.cycles_per_bit")
    return model.Uavs(
        count=keys.count,
        position_m=position,
        cpu_bits_per_s=sealed(frequency / cycles),
        cpu_j_per_bit=sealed(keys.values(uavs, "uavs.capacitance") * cycles * frequency**2),
        wpt_power_w=keys.values(uavs, "uavs.wpt_power_w"),
        battery_j=None if uavs.battery_j is None else keys.values(uavs, "uavs.battery_j"),
        motion=placement.uav_motion(uavs.motion, keys, position) if uavs.motion else None,
        rotor=Rotor(**uavs.flight.model_dump()),
    )


def _links(links: spec.Links, keys: Nodes) -> model.Links:
    bandwidth = keys.values(links, "links.bandwidth_mhz", MEGA)
    rate = None if links.rate_mbps is None else keys.values(links, "links.rate_mbps", MEGA)
    if rate is not None and (rate > 100 * bandwidth).any():
        raise InputError("links.rate_mbps is over 100 times links.bandwidth_mhz, which no power sustains.")
    return model.Links(
        range_m=links.range_m,
        carrier_hz=keys.values(links, "links.carrier_ghz", GIGA),
        gain=None if links.gain_db is None else sealed(10 ** (keys.values(links, "links.gain_db") / 10)),
        rate_bps=rate,
        power_w=None if links.power_w is None else keys.values(links, "links.power_w"),
        bandwidth_hz=bandwidth,
        noise_w_per_hz=sealed(10 ** (keys.values(links, "links.noise_dbm_per_hz") / 10 - 3)),
    )


def _tasks(tasks: spec.Tasks, keys: Nodes) -> model.Tasks:
    size = tasks.size_mbit
    if isinstance(size, Trace):
        mbit = keys.trace("tasks.size_mbit.trace", size)
    else:
        mbit = np.array(size.uniform if isinstance(size, Uniform) else size, float)
    check_range("tasks.size_mbit", mbit, spec.TASK_MBIT)
    trace = sealed(mbit * MEGA) if isinstance(size, Trace) else None
    return model.Tasks(keys.count, tasks.latency_limit_s, mbit.min() * MEGA, mbit.max() * MEGA, trace)


def _devices(file: spec.Spec, keys: Nodes, uavs: model.Uavs) -> model.Devices:
    devices, channel = file.devices, file.channel
    assert devices and channel
    gains = keys.trace("channel.gain.trace", channel.gain) if channel.gain else None
    if gains is not None and (outside := (gains < 0) | (gains > 1)).any():
        raise InputError(
            f"channel.gain has the value {gains[outside][0]:g}, but a gain is a power ratio from 0 to 1. "
            "Convert gains in dB with 10^(dB/10), and losses in dB with 10^(-dB/10)."
        )
    position = placement.device_positions_m(devices, keys, uavs.position_m)
    return model.Devices(
        count=keys.count,
        position_m=position,
        range_m=devices.range_m,
        weight=keys.values(devices, "devices.weight"),
        harvest_efficiency=keys.values(devices, "devices.harvest_efficiency"),
        cycles_per_bit=keys.values(devices, "devices.cycles_per_bit"),
        capacitance=keys.values(devices, "devices.capacitance"),
        motion=placement.device_motion(devices.motion, keys, position) if devices.motion else None,
        channel=model.Channel(
            antenna_gain=channel.antenna_gain,
            carrier_hz=channel.carrier_ghz * GIGA,
            path_loss_exponent=channel.path_loss_exponent,
            rician_k={"rayleigh": 0.0, "rician": channel.rician_k, "none": None}[channel.fading],
            gain_trace=gains,
            noise_w=channel.noise_w,
            bps_per_nat=channel.bandwidth_mhz * MEGA / channel.overhead / math.log(2),
        ),
    )


def _event(file: spec.Spec, index: int, uavs: Nodes, devices: Nodes) -> model.Event:
    event, place = file.events[index], f"events[{index}]"
    subject = event.kind.partition("_")[0].removesuffix("s")
    if set(event.model_dump(exclude_none=True)) != {"at_s", "kind", subject}:
        raise InputError(
            f"{place} is of the kind {event.kind}, which takes the keys at_s, kind and {subject}."
        )
    _require_tier(file, place, subject)
    key = f"{place}.{subject}"
    if event.uav is not None:
        return model.Event(event.at_s, event.kind, uavs.check_index(key, event.uav))
    if event.device is not None:
        return model.Event(event.at_s, event.kind, devices.check_index(key, event.device))
    if event.link is None:
        return model.Event(event.at_s, event.kind, weight=devices.values(event, key))
    node, peer = sorted(event.link)
    if node == peer:
        raise InputError(f"{key} names UAV {node} twice. A link joins two UAVs.")
    return model.Event(event.at_s, event.kind, node, uavs.check_index(key, peer))


def _random_events(file: spec.Spec, slot_s: float) -> spec.RandomEvents | None:
    given = file.random_events.model_dump(exclude_none=True) if file.random_events else {}
    for name, table in given.items():
        _require_tier(file, f"random_events.{name}", name.removesuffix("s"))
        key = "mean_every_s" if name == "weights" else "mean_up_s"
        if table[key] < slot_s / 10:
            raise InputError(
                f"random_events.{name}.{key} is {table[key]:g}, but should be at least slot_s / 10."
            )
        check_range(f"random_events.{name}.uniform", np.array(table.get("uniform", [])), spec.WEIGHT)
    return file.random_events if given else None


def _require_tier(file: spec.Spec, place: str, subject: str) -> None:
    table = {"uav": "uavs", "link": "links"}.get(subject, "devices")
    if getattr(file, table) is None:
        raise InputError(f"{place} needs [{table}], which this scenario does not have.")

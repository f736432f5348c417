"""The cell tier in the engine: each UAV's channel carries its WPT phase and then its devices' uploads."""

from collections.abc import Sequence

import numpy as np

from sim.arrays import Floats, sealed
from sim.control.cell import CellDecision, CellObservation
from sim.engine.cell_record import CellRecord, computed_and_uploaded_bits
from sim.engine.clock import Alarm, Process
from sim.engine.graph import nearest_uav
from sim.engine.time_division import Phase, TimeDivision
from sim.engine.timetable import EventSource, outages, weight_changes
from sim.engine.world import Demand, Processes, Subject, Uploads, World
from sim.physics.channel import Geometry
from sim.physics.mobility import Motion
from sim.scenario import Event
from sim.scenario.events import LEAVES_AND_APPEARS


class CellProcesses(Processes):
    def __init__(self, world: World) -> None:
        super().__init__(world)
        assert self.scenario.devices
        self._devices = devices = self.scenario.devices
        self._rng, self._weight = world.rng("fading"), devices.weight
        self._model, motion = devices.channel.model.for_world(), devices.motion
        self._motion = Motion(motion, devices.position_m, world.rng("motion")) if motion else None
        self._uav = np.full(devices.count, -1)
        """The UAV whose cell each device is in."""
        self._cut: dict[int, str] = {}
        """The UAVs that went down during the slot, and why."""
        self._off_s: dict[int, float] = {}
        """The devices that went off during the slot, and when."""
        self._whole_slot_s = np.full(devices.count, self.scenario.slot_s)
        self._channels = [TimeDivision(world.clock, battery) for battery in world.fleet.batteries]
        self._uav_alarms = [Alarm(world.clock) for _ in self._channels]
        self._device_alarms = [Alarm(world.clock) for _ in range(devices.count)]
        for uav in range(len(self._channels)):
            world.clock.process(self._radiate(uav))
        for device in range(devices.count):
            world.clock.process(self._upload(device))
        world.uploads = Uploads(np.zeros(len(self._channels)), np.zeros(len(self._channels)), {})

    def event_sources(self) -> list[EventSource]:
        scenario, given, count, sources = self.scenario, self.scenario.random_events, self._devices.count, []
        if given and given.devices:
            rng, kinds = self.world.rng("failures of devices"), LEAVES_AND_APPEARS["device"]
            sources.append(outages(rng, scenario, given.devices, kinds, np.arange(count)))
        if given and given.weights:
            sources.append(weight_changes(self.world.rng("weights"), scenario, given.weights, count))
        return sources

    def observe(self) -> list[CellObservation]:
        """Draw the slot's gains, for every device, so that the draws do not depend on who is in a cell."""
        world, devices = self.world, self._devices
        position_m = self._motion.position_m(world.clock.now) if self._motion else devices.position_m
        world.place("device", position_m)
        if world.changed & {"uav", "device"}:
            self._form_cells(position_m)
        gain = self._model.gain(self._geometry, world.slot, self._rng) * self._covered
        harvest_w, local_bps, snr = devices.powered(self._wpt_power_w, gain)
        self._radio = gain, self._weight, harvest_w, local_bps, snr
        by_cell = np.array([self._weight, local_bps, snr, gain]).take(self._by_cell, 1)
        weight, local_bps, snr, gain = sealed(by_cell)
        slot, ids, per_nat = world.slot, self._by_cell, devices.channel.bps_per_nat
        return [
            CellObservation(
                weight[span], local_bps[span], snr[span], per_nat, slot, uav, ids[span], gain[span]
            )
            for uav, span in self._spans.items()
        ]

    def demand(self) -> Demand:
        weight = self._weight.copy()
        weight[[subject.node for subject in self.world.down("device")]] = 0.0
        return Demand(self.world.position_m["device"], weight, np.zeros(len(weight)))

    def act(self, decisions: Sequence[CellDecision]) -> None:
        """Plan each cell's phases, and start the first."""
        slot_s = self.scenario.slot_s
        self._start_s, self._cut, self._off_s = self.world.clock.now, {}, {}
        self._offloaded, self._airtime = np.zeros((2, self._devices.count))
        self._wpt: dict[int, Phase] = {}
        self._uplinks: dict[int, Phase] = {}
        for (uav, span), decision in zip(self._spans.items(), decisions, strict=True):
            members = self._by_cell[span]
            self._offloaded[members], self._airtime[members] = decision.offloaded, decision.airtime_share
            power_w = self.scenario.uavs.wpt_power_w.item(uav)
            self._wpt[uav] = Phase(self._uav_alarms[uav], decision.wpt_share * slot_s, power_w)
            uplinks = {
                device: Phase(self._device_alarms[device], share * slot_s)
                for device, share in zip(members.tolist(), decision.airtime_share.tolist(), strict=True)
                if share
            }
            self._uplinks |= uplinks
            self._channels[uav].open([self._wpt[uav], *uplinks.values()])
        self.world.record.rows += self._devices.count

    def stop(self, subject: Subject, cause: str) -> None:
        """A device that goes off does nothing more in this slot, and its turn on the uplink stays empty."""
        if subject.kind == "uav":
            self._cut.setdefault(subject.node, cause)
            self._channels[subject.node].cut()
        elif subject.kind == "device":
            self._off_s.setdefault(subject.node, self.world.clock.now)

    def handle(self, event: Event) -> None:
        if event.weight is not None:
            self._weight = event.weight

    def end_slot(self) -> CellRecord:
        """Write down how long each phase lasted."""
        clock, end_s, slot_s = self.world.clock, self.world.clock.now, self.scenario.slot_s
        for uav in self._spans:  # rounding may have left the last uploads a hair past the slot's end
            while self._channels[uav].phases:
                clock.step()
        clock.run_through(end_s)

        wpt_share, working_s = np.zeros(len(self._channels)), self._whole_slot_s.copy()
        sent, sent_at_s = np.zeros(len(working_s)), np.zeros(len(working_s))
        for uav, phase in self._wpt.items():
            wpt_share[uav] = phase.lasted_s / slot_s
        for device, phase in self._uplinks.items():
            sent[device], sent_at_s[device] = phase.lasted_s / slot_s, phase.started_s
        harvested = wpt_share[self._uav]
        for device, off_s in self._off_s.items():
            working_s[device] = off_s - self._start_s
            harvested[device] = min(harvested[device], working_s[device] / slot_s)
            sent[device] = min(sent[device], max(0.0, off_s - sent_at_s[device]) / slot_s)
        record = CellRecord(
            wpt_share, self._uncovered, self._uav, *self._radio, self._offloaded, self._airtime,
            harvested, working_s, sent_at_s, sent,
        )  # fmt: skip
        if self.scenario.links:
            self.world.uploads = self._uploads(record, end_s)
        return record

    def _uploads(self, record: CellRecord, end_s: float) -> Uploads:
        """What the swarm is to compute."""
        uploaded, slot_s = computed_and_uploaded_bits(record, self.scenario)[1], self.scenario.slot_s
        cell, cells = self._uav + 1, len(self._channels) + 1
        waited = uploaded * np.fmax(end_s - record.uplink_start_s - record.airtime_share * slot_s, 0.0)
        total = np.bincount(cell, uploaded, cells)[1:].astype(float)
        return Uploads(total, np.bincount(cell, waited, cells)[1:] / np.maximum(total, 1e-300), self._cut)

    def _radiate(self, uav: int) -> Process:
        """A UAV has its channel first, for the WPT phase."""
        alarm = self._uav_alarms[uav]
        while True:
            yield alarm
            alarm.callbacks = []
            self._channels[uav].hand_on()

    def _upload(self, device: int) -> Process:
        """A device with airtime has its cell's channel for that long."""
        alarm = self._device_alarms[device]
        while True:
            yield alarm
            alarm.callbacks = []
            self._channels[self._uav.item(device)].hand_on()

    def _form_cells(self, position_m: Floats) -> None:
        """Each device that is on joins the nearest live UAV in range."""
        world, fleet = self.world, self.world.fleet
        uav = nearest_uav(position_m, fleet.position_m, fleet.alive, self._devices.range_m)
        off = [subject.node for subject in world.down("device")]
        uav[off] = -1
        for device in np.flatnonzero(uav != self._uav).tolist():
            world.graph.remove_edges_from([(("device", device), self._uav.item(device))])
            if uav[device] >= 0:
                world.graph.add_edge(("device", device), uav.item(device))
        self._uav, self._covered = uav, uav >= 0
        outside = np.count_nonzero(uav < 0)
        self._uncovered, self._wpt_power_w = int(outside) - len(off), self.scenario.uavs.wpt_power_w[uav]
        senders, receivers = np.arange(len(uav)), uav % len(fleet.alive)
        self._geometry = Geometry(position_m, fleet.position_m[uav], senders, receivers)
        self._by_cell = sealed(np.argsort(uav, kind="stable")[outside:])
        ends = np.bincount(uav[self._covered]).cumsum().tolist()
        spans = enumerate(map(slice, [0, *ends], ends))
        self._spans = {cell: span for cell, span in spans if span.stop > span.start}

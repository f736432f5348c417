"""The cell tier: each UAV's channel carries its WPT phase and then its devices' uploads, one at a time."""

from collections.abc import Sequence
from functools import partial
from math import nan

import numpy as np

from sim.arrays import Bools, Floats, sealed
from sim.control import CellDecision, CellObservation
from sim.engine.clock import Alarm, Process
from sim.engine.districts import Districts
from sim.engine.fleet import Fleet
from sim.engine.graph import RangeGraph
from sim.engine.ledger import Account, CellEntry, Uploads
from sim.engine.server import Piece, Queue
from sim.physics import cell as physics
from sim.physics import radio
from sim.scenario import Scenario

WPT = -1
"""A phase is a piece whose size is its share of the slot. Its index is its device's, or this."""


class CellTier:
    def __init__(
        self, districts: Districts, scenario: Scenario, episode: int, fleet: Fleet, graph: RangeGraph
    ) -> None:
        assert scenario.devices
        self._districts, self._clock = districts, districts.first
        self._scenario, self._fleet, self._graph = scenario, fleet, graph
        self._devices, self._rng = scenario.devices, scenario.rng("fading", episode)
        self.weight = scenario.devices.weight
        """From the next observation on."""
        self.cut: dict[int, str] = {}
        """The UAVs that went down during the slot, and why."""
        self._channels = [
            Queue(districts.of_uav[uav], battery, partial(self._end_phase, uav))
            for uav, battery in enumerate(fleet.batteries)
        ]
        self._alarms = [Alarm(self._clock) for _ in range(self._devices.count)]
        self._off_s: dict[int, float] = {}
        for device in range(self._devices.count):
            self._clock.process(self._device(device))

    def regroup(self, device_m: Floats, on: Bools) -> None:
        """Form the cells anew."""
        uavs, channel = self._scenario.uavs, self._devices.channel
        self._uav, distance_m = self._graph.form_cells(
            self._fleet.position_m, self._fleet.alive, device_m, on
        )
        self._covered = self._uav >= 0
        self._uncovered = int((on & ~self._covered).sum())
        self._mean_gain = channel.antenna_gain * radio.path_gain(
            distance_m, channel.carrier_hz, channel.path_loss_exponent
        )
        self._wpt_power_w = uavs.wpt_power_w[self._uav]
        self._by_cell = sealed(np.argsort(self._uav, kind="stable")[(~self._covered).sum() :])
        ends = np.bincount(self._uav[self._covered]).cumsum().tolist()
        spans = enumerate(map(slice, [0, *ends], ends))
        self._spans = {uav: span for uav, span in spans if span.stop > span.start}
        self._members = {uav: self._by_cell[span].tolist() for uav, span in self._spans.items()}
        self._uav_of: list[int] = self._uav.tolist()

    def observe(self, slot: int) -> list[CellObservation]:
        """Draw the slot's gains, for every device, so that the draws do not depend on who is in a cell."""
        devices, channel = self._devices, self._devices.channel
        if channel.gain_trace is not None:
            gain = channel.gain_trace[slot % len(channel.gain_trace)]
        elif channel.rician_k is not None:
            gain = self._mean_gain * radio.fading(self._rng, devices.count, channel.rician_k)
        else:
            gain = self._mean_gain
        self._gain = gain = gain * self._covered
        self._harvest_w = physics.harvest_w(devices.harvest_efficiency, self._wpt_power_w, gain)
        local_bps = physics.cpu_rate_bps(self._harvest_w, devices.capacitance, devices.cycles_per_bit)
        snr = self._harvest_w * gain / channel.noise_w
        self._all = physics.Cell(self.weight, local_bps, snr, channel.bps_per_nat)
        weight, local_bps, snr, gain = sealed(
            np.array([self.weight, local_bps, snr, gain]).take(self._by_cell, 1)
        )
        return [
            CellObservation(
                weight[span],
                local_bps[span],
                snr[span],
                channel.bps_per_nat,
                slot,
                uav,
                self._by_cell[span],
                gain[span],
            )
            for uav, span in self._spans.items()
        ]

    def begin(self, account: Account, decisions: Sequence[CellDecision]) -> None:
        """Open each cell's WPT phase."""
        count, slot_s = self._devices.count, self._scenario.slot_s
        self._account, self._start_s, self.cut, self._off_s = account, self._clock.now, {}, {}
        self._offloaded, self._airtime = np.zeros((2, count))
        self._wpt_share = [0.0] * len(self._channels)
        self._harvested, self._sent, self._sent_at_s = [0.0] * count, [0.0] * count, [nan] * count
        for (uav, span), decision in zip(self._spans.items(), decisions, strict=True):
            members = self._by_cell[span]
            self._offloaded[members], self._airtime[members] = decision.offloaded, decision.airtime_share
            power_w = self._scenario.uavs.wpt_power_w.item(uav)
            self._channels[uav].put(Piece(account, WPT, decision.wpt_share, slot_s, power_w))
        self._airtime_of: list[float] = self._airtime.tolist()

    def stop_uav(self, uav: int, cause: str) -> None:
        self._districts.catch_up(uav)
        self.cut.setdefault(uav, cause)
        for phase in self._channels[uav].abort():
            self._end_phase(uav, phase)

    def stop_device(self, device: int) -> None:
        """A device that goes off does nothing more in this slot, and its turn on the uplink stays empty."""
        self._off_s.setdefault(device, self._clock.now)

    def end(self) -> Uploads:
        """Turn the phases, as they ran, into bits and joules."""
        slot_s, end_s = self._scenario.slot_s, self._clock.now
        for uav in self._spans:  # rounding may have left the last uploads a hair past the slot's end
            while self._channels[uav].pieces:
                self._districts.of_uav[uav].step()
        self._districts.run_through(end_s)

        harvested, sent, sent_at_s = np.array([self._harvested, self._sent, self._sent_at_s])
        working_s = np.full(len(sent), slot_s)
        for device, off_s in self._off_s.items():
            working_s[device] = off_s - self._start_s
            harvested[device] = min(harvested[device], working_s[device] / slot_s)
            sent[device] = min(sent[device], max(0.0, off_s - sent_at_s[device]) / slot_s)
        uplink_bps = physics.uplink_rate_bps(self._all, self._offloaded, harvested, self._airtime)
        uploaded = uplink_bps * (sent / np.maximum(self._airtime, 1e-300) * slot_s)
        bits = physics.local_rate_bps(self._all, self._offloaded, harvested) * working_s + uploaded
        self._account.cells = CellEntry(
            wpt_share=np.array(self._wpt_share),
            uncovered=self._uncovered,
            uav=self._uav,
            gain=self._gain,
            weight=self._all.weight,
            offloaded=self._offloaded,
            airtime_share=sent,
            uplink_start_s=np.where(sent * self._offloaded > 0, sent_at_s, nan),
            harvested_j=self._harvest_w * harvested * slot_s,
            bits=bits,
            uploaded_bits=uploaded,
        )

        cell, cells = self._uav + 1, len(self._channels) + 1
        waited = uploaded * np.fmax(end_s - sent_at_s - sent * slot_s, 0.0)
        total = np.bincount(cell, uploaded, cells)[1:].astype(float)
        return Uploads(total, np.bincount(cell, waited, cells)[1:] / np.maximum(total, 1e-300))

    def _end_phase(self, uav: int, phase: Piece) -> None:
        started_s, _, busy_s = phase.log
        share = busy_s / phase.s_per_bit
        if phase.index != WPT:
            self._sent_at_s[phase.index], self._sent[phase.index] = started_s, share
            return
        self._wpt_share[uav] = share
        self._districts.of_uav[uav].wake(map(self._alarms.__getitem__, self._members[uav]))

    def _device(self, index: int) -> Process:
        """A device harvests until its cell's WPT phase ends. If it has airtime, it then takes its turn."""
        alarm, slot_s = self._alarms[index], self._scenario.slot_s
        while True:
            yield alarm
            alarm.callbacks = []
            uav = self._uav_of[index]
            self._harvested[index] = self._wpt_share[uav]
            if self._airtime_of[index] and uav not in self.cut:
                self._channels[uav].put(Piece(self._account, index, self._airtime_of[index], slot_s, 0.0))

"""The users' uplink: its keys, and the gains that they lead to."""

from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from sim.arrays import Floats
from sim.errors import InputError
from sim.physics.air_to_ground import TERRAINS, AlHourani, PowerLaw
from sim.physics.channel import ChannelModel, Geometry
from sim.scenario.nodes import Nodes
from sim.scenario.values import GIGA, MEGA, AnyCase, Keys, Power

Decibels = Annotated[float, Field(ge=-300, le=0)]
LEAST_GAIN = 1e-30
"""A user with less is not heard."""


class RadioKeys(Keys):
    model: Annotated[Literal["al_hourani", "power_law"], AnyCase] = "al_hourani"
    """`al_hourani` (Al-Hourani, Kandeepan and Lardner, 2014) or `power_law`."""
    terrain: Annotated[Literal["suburban", "urban", "dense_urban", "high_rise"], AnyCase] | None = None
    """For `al_hourani`: `suburban`, `urban`, `dense_urban` or `high_rise`. Default: `urban`."""
    carrier_ghz: Annotated[float, Field(ge=1e-6, le=1e4)] = 2.0
    """For `al_hourani`, whose terrains were fitted at 2 GHz."""
    gain_at_1m_db: Decibels | None = None
    """For `power_law`. Default: −50."""
    exponent: Annotated[float, Field(gt=0, le=10)] | None = None
    """For `power_law`. Default: 2."""
    bandwidth_mhz: Annotated[float, Field(ge=1e-6, le=1e5)] = 2.0
    """B, of each node's own channel."""
    noise_dbm: Decibels | None = None
    """Over the whole channel. Default: −100."""
    noise_dbm_per_hz: Decibels | None = None
    """In place of `noise_dbm`, so that the noise follows the bandwidth."""
    fading: Annotated[Literal["rayleigh", "rician", "none"], AnyCase] = "none"
    """`rayleigh`, `rician` or `none`; drawn anew each slot for each user and node."""
    rician_k: Power = 3.0
    """The direct path's power over the scattered power, as a ratio."""


@dataclass(frozen=True, eq=False)
class Radio:
    channel: ChannelModel
    range_m: float | None
    rician_k: float | None
    """0 for Rayleigh fading, and None for none."""
    bandwidth_hz: float
    noise_w: float

    def for_world(self) -> "Radio":
        """With a channel that nothing else has used, since a user's own may remember what it was asked."""
        return self if self.channel.stateless else replace(self, channel=self.channel.for_world())

    def gain(self, user_m: Floats, node_m: Floats, slot: int, rng: np.random.Generator) -> Floats:
        """(..., users, n) From (..., users, 3) to (..., n, 3), before fading; 0 out of range."""
        sender_m, receiver_m = user_m[..., None, :], node_m[..., None, :, :]
        sender, receiver = np.arange(user_m.shape[-2])[:, None], np.arange(node_m.shape[-2])
        if not self.channel.stateless:  # a user's own model is shown every pair in full
            sender_m, receiver_m = np.broadcast_arrays(sender_m, receiver_m)
            sender, receiver, _ = np.broadcast_arrays(sender, receiver, sender_m[..., 0])
        geometry = Geometry(sender_m, receiver_m, sender, receiver)
        gain = self.channel.gain(geometry, slot, rng)
        heard = gain >= LEAST_GAIN
        if self.range_m is not None:
            heard &= geometry.distance_m <= self.range_m * (1 + 1e-12)
        return gain * heard


def fill_radio_defaults(radio: dict[str, Any]) -> None:
    if "noise_dbm_per_hz" not in radio:
        radio.setdefault("noise_dbm", -100.0)
    if radio["model"] == "power_law":
        radio.setdefault("gain_at_1m_db", -50.0)
        radio.setdefault("exponent", 2.0)
        return
    radio.setdefault("terrain", "urban")
    for key in sorted(radio.keys() & {"gain_at_1m_db", "exponent"}):
        raise InputError(
            f'users.radio.{key} needs users.radio.model = "power_law". Set that, or remove this key.'
        )


def build_radio(keys: RadioKeys, range_m: float | None, users: Nodes) -> Radio:
    channel: ChannelModel
    if keys.gain_at_1m_db is not None and keys.exponent:
        channel = PowerLaw(10 ** (keys.gain_at_1m_db / 10), keys.exponent)
    else:
        channel = AlHourani(keys.carrier_ghz * GIGA, TERRAINS[str(keys.terrain)])
    bandwidth_hz, per_hz = keys.bandwidth_mhz * MEGA, keys.noise_dbm_per_hz
    noise_dbm = keys.noise_dbm if per_hz is None else per_hz + 10 * np.log10(bandwidth_hz)
    rician_k = {"rayleigh": 0.0, "rician": keys.rician_k, "none": None}[keys.fading]
    assert noise_dbm is not None
    return Radio(
        channel=users.model("users.channel", ChannelModel, channel),
        range_m=range_m,
        rician_k=None if "users.channel" in users.own_models else rician_k,  # such a model has its own fading
        bandwidth_hz=bandwidth_hz,
        noise_w=float(10 ** (noise_dbm / 10 - 3)),
    )

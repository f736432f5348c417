"""Flight by MADDPG."""

from sim.control import FlightController
from sim.control.flight_view import FlightView
from sim.controllers.flight.networks import FlightActor, FlightCritic
from sim.controllers.flight.options import MaddpgOptions
from sim.controllers.learning import maddpg


class Maddpg(maddpg.Maddpg, FlightController):
    """One actor flies every UAV, and climbs a central critic of the positions that the actions lead to."""

    options_type = MaddpgOptions
    view_type = FlightView

    def new_actor(self) -> FlightActor:
        return FlightActor(self)

    def new_critic(self) -> FlightCritic:
        return FlightCritic(self, reads_action=True)

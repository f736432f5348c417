"""Flight by PPO."""

from sim.control import FlightController
from sim.control.flight_view import FlightView
from sim.controllers.flight.networks import FlightActor, FlightCritic
from sim.controllers.flight.options import PpoOptions
from sim.controllers.learning import ppo


class Ppo(ppo.Ppo, FlightController):
    """One actor flies every UAV, and makes the velocities that did well more likely."""

    options_type = PpoOptions
    view_type = FlightView

    def new_actor(self) -> FlightActor:
        return FlightActor(self)

    def new_critic(self) -> FlightCritic:
        return FlightCritic(self, reads_action=False)

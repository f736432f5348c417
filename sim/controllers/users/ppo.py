"""PPO for the users' tasks."""

from sim.control import UsersController
from sim.controllers.learning import ppo
from sim.controllers.users.networks import Baseline, RoutesView, TaskActor
from sim.controllers.users.options import PpoOptions


class Ppo(ppo.Ppo, UsersController):
    """All users share one reward, since each would offload too much for its own."""

    options_type = PpoOptions
    view_type = RoutesView

    def new_actor(self) -> TaskActor:
        return TaskActor(self)

    def new_critic(self) -> Baseline:
        return Baseline(self)

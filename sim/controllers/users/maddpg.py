"""MADDPG for the users' tasks."""

from sim.control import UsersController
from sim.controllers.learning import maddpg
from sim.controllers.users.networks import OwnCostView, TaskActor, TaskCritic
from sim.controllers.users.options import MaddpgOptions


class Maddpg(maddpg.Maddpg, UsersController):
    """The critic learns each user's cost. The actor lowers their sum, so it counts what a task does to others."""

    options_type = MaddpgOptions
    view_type = OwnCostView

    def new_actor(self) -> TaskActor:
        return TaskActor(self)

    def new_critic(self) -> TaskCritic:
        return TaskCritic(self)

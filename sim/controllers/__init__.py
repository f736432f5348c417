"""The built-in controllers by name. Nothing here imports torch, CVXPY or numba until one is chosen."""

from typing import NamedTuple


class Builtin(NamedTuple):
    """A controller, whose class is `controllers.<tier>.<name>:<class_name>`."""

    tier: str
    name: str
    class_name: str
    summary: str
    options: str | None = None
    """Where its options are declared, if that is apart from a class that is slow to import."""


_LEARNING = "sim.controllers.swarm.options"
_CELL = "sim.controllers.cell.options"
_FLIGHT = "sim.controllers.flight.options"
_USERS = "sim.controllers.users.options"

BUILTINS = (
    Builtin(
        "swarm", "maddpg", "Maddpg", "an actor per UAV, with a central critic", f"{_LEARNING}:MaddpgOptions"
    ),
    Builtin("swarm", "ddpg", "Ddpg", "an independent DDPG learner per UAV", f"{_LEARNING}:DdpgOptions"),
    Builtin("swarm", "ppo", "Ppo", "an independent PPO learner per UAV", f"{_LEARNING}:PpoOptions"),
    Builtin("swarm", "gnn", "Gnn", "one policy for any swarm", f"{_LEARNING}:GnnOptions"),
    Builtin("swarm", "pso", "Pso", "particle swarm search, anew each slot"),
    Builtin("swarm", "urm", "Urm", "equal shares to every UAV in range"),
    Builtin("swarm", "lc", "Lc", "each UAV computes its own task"),
    Builtin("swarm", "optimal", "Optimal", "the exact least-energy split when nothing waits"),
    Builtin("swarm", "lyapunov", "Lyapunov", "trades energy against backlogs and late slots"),
    Builtin("cell", "drcom", "Drcom", "a network proposes modes, and learns online", f"{_CELL}:DrcomOptions"),
    Builtin("cell", "lc", "Lc", "every device computes locally"),
    Builtin("cell", "co", "Co", "every device uploads"),
    Builtin("cell", "lra", "Lra", "a convex relaxation, rounded"),
    Builtin("cell", "cd", "Cd", "coordinate descent over the modes"),
    Builtin("cell", "greedy", "Greedy", "the best prefix of the devices by weight × gain"),
    Builtin("cell", "partial", "Partial", "devices may both compute and upload"),
    Builtin("cell", "optimal", "Optimal", "the exact best modes, by branch and bound"),
    Builtin("users", "lc", "Local", "each user computes its own tasks, at its highest clock"),
    Builtin("users", "co", "Offload", "whole tasks to the best gain, with equal shares"),
    Builtin("users", "random", "Random", "a random server and a random offloaded share"),
    Builtin("users", "greedy", "Greedy", "each task in turn takes its cheapest choice"),
    Builtin("users", "optimal", "Optimal", "the exact least cost when nothing waits"),
    Builtin(
        "users",
        "maddpg",
        "Maddpg",
        "one network chooses each task's server and share",
        f"{_USERS}:MaddpgOptions",
    ),
    Builtin("users", "ppo", "Ppo", "the same network, trained by PPO", f"{_USERS}:PpoOptions"),
    Builtin("flight", "hover", "Hover", "every UAV stays where it is"),
    Builtin("flight", "random", "Random", "a random velocity in each slot"),
    Builtin("flight", "follow", "Follow", "to the k-means centres of the users or devices"),
    Builtin("flight", "planner", "Planner", "sees the future, and plans by dynamic programming"),
    Builtin("flight", "maddpg", "Maddpg", "one actor for any number of UAVs", f"{_FLIGHT}:MaddpgOptions"),
    Builtin("flight", "ppo", "Ppo", "the same actor, trained by PPO", f"{_FLIGHT}:PpoOptions"),
)

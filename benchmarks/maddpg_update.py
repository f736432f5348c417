"""One MADDPG update beside TorchRL's: one thread, the swarm paper's layers, batch 256, eight agents.

    pip install --no-deps --target .peers -r benchmarks/peers.txt
    PYTHONPATH=.peers python -m benchmarks.maddpg_update

An update samples the replay buffer, steps the critics and the actors, and moves the target networks. TorchRL
gets fused Adam, and critics that read each task once, as ours do.
"""

import logging
from collections.abc import Callable
from functools import partial

import torch
from tensordict import TensorDict
from tensordict.nn import TensorDictModule
from torchrl.data import LazyTensorStorage, TensorDictReplayBuffer
from torchrl.modules import MultiAgentMLP
from torchrl.objectives import DDPGLoss, SoftUpdate, ValueEstimators

from benchmarks.timing import interleaved
from sim.arrays import Floats
from sim.control.training import Step
from sim.control.view import Features
from sim.controllers.swarm.maddpg import Maddpg
from sim.controllers.swarm.options import MaddpgOptions
from sim.scenario import load
from sim.training.batches import Batches

AGENTS, SLOTS, UPDATES, ROUNDS = 8, 4096, 10, 9
PAPER = MaddpgOptions(preset="paper")

Update = Callable[[], None]


def ours(critics: str, bfloat16: bool, bootstrap: bool) -> Update:
    scenario, learner = load("eight_uav"), Maddpg()
    settings = {
        "bfloat16": bfloat16,
        "always_bootstrap": bootstrap,
        "logit_penalty": 0,
        "max_gradient_norm": 0,
    }
    learner.attach(scenario, MaddpgOptions(preset="paper", critics=critics, **settings))
    learner.start_training()
    step, batches = Step(0.0, scenario.rng("training", 1)), Batches(scenario, {"swarm": learner}, PAPER)

    def behave(_: str, observation: Features) -> tuple[Floats, Floats]:
        noise = step.rng.standard_normal(observation["in_range"].shape)
        return noise, learner.explore(observation, noise, step)

    learner.learn(batches.collect(behave, SLOTS, step.rng)["swarm"], step._replace(first=True))
    return partial(learner.learn, batches.collect(behave, 1, step.rng)["swarm"], step)


class Actors(torch.nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = perceptrons(AGENTS, AGENTS, PAPER.actor_layers, centralized=False, share_params=False)

    def forward(self, tasks: torch.Tensor) -> torch.Tensor:
        return self.layers(tasks[:, None].expand(-1, AGENTS, -1)).softmax(-1)


class Critics(torch.nn.Module):
    def __init__(self, shared: bool) -> None:
        super().__init__()
        self.layers = perceptrons(1 + AGENTS, 1, PAPER.critic_layers, centralized=True, share_params=shared)

    def forward(self, tasks: torch.Tensor, action: torch.Tensor) -> torch.Tensor:
        return self.layers(torch.cat([tasks[..., None], action], -1))


def perceptrons(inputs: int, outputs: int, hidden: tuple[int, ...], **kind: bool) -> MultiAgentMLP:
    return MultiAgentMLP(inputs, outputs, AGENTS, num_cells=hidden, activation_class=torch.nn.ReLU, **kind)


def torchrl(critics: str, bfloat16: bool) -> Update:
    actor = TensorDictModule(Actors(), ["tasks"], ["action"])
    critic = TensorDictModule(Critics(critics == "shared"), ["tasks", "action"], ["state_action_value"])
    losses = DDPGLoss(actor, critic, delay_actor=True, delay_value=True)
    losses.make_value_estimator(ValueEstimators.TD0, gamma=PAPER.discount)
    targets = SoftUpdate(losses, tau=PAPER.soft_update)
    optimiser = torch.optim.Adam(losses.parameters(), PAPER.critic_learning_rate, fused=True)
    never = torch.zeros(SLOTS, AGENTS, 1, dtype=torch.bool)
    following = {"tasks": torch.randn(SLOTS, AGENTS), "reward": torch.rand(never.shape)}
    slots = {"tasks": torch.randn(SLOTS, AGENTS), "action": torch.randn(SLOTS, AGENTS, AGENTS).softmax(-1)}
    replay = TensorDictReplayBuffer(storage=LazyTensorStorage(SLOTS), batch_size=PAPER.batch)
    replay.extend(TensorDict(slots | {"next": following | {"done": never, "terminated": never}}, [SLOTS]))

    def update() -> None:
        torch.set_flush_denormal(True)  # as ours does
        with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
            loss = losses(replay.sample())
        (loss["loss_actor"] + loss["loss_value"]).backward()
        optimiser.step()
        optimiser.zero_grad()
        targets.step()

    return update


def repeat(update: Update) -> None:
    for _ in range(UPDATES):
        update()


def main() -> None:
    torch.set_num_threads(1)
    logging.getLogger("torchrl").setLevel(logging.WARNING)
    print(f"{'critics':<10} {'update':<32} {'per CPU s':>9} {'× TorchRL':>10}")
    for critics in ("per_agent", "shared"):
        updates = {
            "TorchRL": torchrl(critics, bfloat16=False),
            "TorchRL, bfloat16": torchrl(critics, bfloat16=True),
            "maddpg": ours(critics, bfloat16=False, bootstrap=True),
            "maddpg, bfloat16": ours(critics, bfloat16=True, bootstrap=True),
            "maddpg, bfloat16, no bootstrap": ours(critics, bfloat16=True, bootstrap=False),
        }
        seconds = interleaved({name: partial(repeat, update) for name, update in updates.items()}, ROUNDS)
        for name, taken in seconds.items():
            print(f"{critics:<10} {name:<32} {UPDATES / taken:>9.1f} {seconds['TorchRL'] / taken:>10.2f}")


if __name__ == "__main__":
    main()

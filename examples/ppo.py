"""Trains an agent with PPO on the first half of a log, and runs a trained one as the policy `agent`.

    python ppo.py train LOG AGENT.zip
    egret compare --policies easy,agent --set external.program=ppo.py --set "external.arguments=serve AGENT.zip" ...
"""

import argparse

import gymnasium
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import DummyVecEnv, VecNormalize

import egret.gym

WINDOW = 16


def train(log: str, file: str, steps: int) -> None:
    def episodes() -> gymnasium.Env:
        return gymnasium.make("egret/Queue-v0", workload=log, set={"workload.to_percent": 50}, window=WINDOW,
                              episode_jobs=1000)

    # Slowdowns differ a hundredfold between episodes, so rewards are scaled.
    environments = VecNormalize(DummyVecEnv([episodes] * 8), norm_obs=False)
    PPO("MlpPolicy", environments, n_steps=512, batch_size=512, seed=1).learn(steps).save(file)


def serve(file: str) -> None:
    model = PPO.load(file)

    def act(observation: egret.gym.Array, mask: egret.gym.Array) -> int:
        action = int(model.predict(observation, deterministic=True)[0])
        return action if mask[action] else 0  # As the environment does.

    egret.Agent(act, WINDOW).serve()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(required=True)
    training, serving = commands.add_parser("train"), commands.add_parser("serve")
    training.add_argument("log")
    training.add_argument("--steps", type=int, default=1_000_000, help="default: %(default)s")
    for command, action in ((training, train), (serving, serve)):
        command.add_argument("file", help="the agent")
        command.set_defaults(action=action)
    torch.set_num_threads(1)
    arguments = vars(parser.parse_args())
    arguments.pop("action")(**arguments)

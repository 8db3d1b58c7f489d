"""Stand-ins for what the benchmark does not install. A driver uses them on both stacks."""

import importlib.machinery
import importlib.util
import sys
import types

import numpy as np


def package(name, **members):
    """Makes `name` importable, with these members."""
    module = types.ModuleType(name)
    module.__spec__ = importlib.machinery.ModuleSpec(name, None)
    vars(module).update(members)
    sys.modules[name] = module


class Settings(dict):
    """A dictionary whose keys are attributes too."""

    __setattr__ = dict.__setitem__

    def __getattr__(self, name):
        if name not in self:
            raise AttributeError(name)
        return self[name]


def gyms():
    """Gives gym, and gymnasium where it is installed."""
    names = filter(importlib.util.find_spec, ["gym", "gymnasium"])
    return [importlib.import_module(name) for name in names]


def robot(*names, steps):
    """Registers a made-up task under these names, in place of one that needs MuJoCo.

    Like a task that comes with the library, it speaks the protocol of the installed release.
    """
    for library in gyms():
        registry = library.envs.registry
        for name in names:
            getattr(registry, "env_specs", registry).pop(name, None)
            library.register(id=name, entry_point=_robot_of(library), max_episode_steps=steps)


def _robot_of(library):
    class Robot(library.Env):
        observation_space = library.spaces.Box(-np.inf, np.inf, (4,), np.float64)
        action_space = library.spaces.Box(-1.0, 1.0, (2,), np.float32)
        steps_taken = 0

        def reset(self):
            # The start depends on no seed, and one more reset does not change it.
            self.state = np.random.RandomState(self.steps_taken).uniform(-1, 1, 4)
            return self.state

        def step(self, action):
            self.steps_taken += 1
            speed = 0.9 * self.state[2:] + 0.2 * np.clip(action, -1, 1)
            self.state = np.concatenate([self.state[:2] + 0.2 * speed, speed])
            return self.state, 1 - np.square(self.state).sum(), False, {}

    class NewRobot(Robot):
        def reset(self, *, seed=None, options=None):
            library.Env.reset(self, seed=seed)
            return super().reset(), {}

        def step(self, action):
            state, reward, has_ended, info = super().step(action)
            return state, reward, has_ended, False, info

    return Robot if hasattr(library.Env, "seed") else NewRobot

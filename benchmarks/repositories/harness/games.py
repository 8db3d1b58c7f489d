"""Made-up environments in place of MuJoCo and Atari.

Like a real environment, each speaks the protocol of the library that makes it. No seed matters.
"""

import importlib.util

import numpy as np

from harness.chance import rng
from harness.data import pixels


class Enough(Exception):
    """Ends a training loop that has no end of its own."""


class Game:
    steps_left = float("inf")
    """All games share this count, and raise `Enough` when it is spent."""

    returns = []  # noqa: RUF012
    """The sum of the rewards of every episode so far."""

    def begin(self):
        self.time, self.place = 0, np.array([0.5, -0.3, 0.1])
        self.returns.append(0.0)
        return self.look()

    def play(self, action):
        if Game.steps_left <= 0:
            raise Enough
        Game.steps_left -= 1
        self.time += 1
        reward, is_over = self.move(np.asarray(action).ravel())
        self.returns[-1] += reward
        return self.look(), reward, is_over


class Walker(Game):
    """Two forces push a point, which is to stay near the origin. Only a time limit ends it."""

    def make_spaces(self, spaces):
        actions = spaces.Box(-1.0, 1.0, (2,), "float32")
        actions.sample = lambda: rng.uniform(-1, 1, 2).astype("float32")
        return spaces.Box(-np.inf, np.inf, (3,), "float32"), actions

    def look(self):
        return self.place.astype("float32")

    def move(self, force):
        self.place = 0.9 * self.place + 0.2 * np.append(force, np.sin(self.time))
        return 1 - float(np.abs(self.place).sum()), False


class Arcade(Game):
    """A screen scrolls by, one of three buttons scores, and the game is over after six frames."""

    screen = None

    def make_spaces(self, spaces):
        if Arcade.screen is None:
            Arcade.screen = pixels(210, 160)
        return spaces.Box(0, 255, (210, 160, 3), "uint8"), spaces.Discrete(3)

    def look(self):
        return np.roll(self.screen, 9 * self.time, axis=0) // (1 + self.time % 3)

    def move(self, button):
        return (1.0 if button[0] == self.time % 3 else -0.25), self.time == 6


class _OldProtocol:
    def seed(self, seed=None):
        return [seed]

    def reset(self):
        return self.begin()

    def step(self, action):
        return (*self.play(action), {})

    def render(self, mode="human"):
        pass


class _NewProtocol:
    def reset(self, *, seed=None, options=None):
        return self.begin(), {}

    def step(self, action):
        return (*self.play(action), False, {})

    def render(self):
        pass


def _environment(library, game):
    protocol = _OldProtocol if hasattr(library.Env, "seed") else _NewProtocol

    class Environment(protocol, game, library.Env):
        def __init__(self, render_mode=None):
            self.observation_space, self.action_space = self.make_spaces(library.spaces)

    Environment.metadata = {"render.modes": ["human"], "render_modes": ["human"], "render_fps": 30}
    return Environment


def register(name, game, time_limit=None):
    """Offers the game under this name in gym and in gymnasium, where they are installed."""
    for library in gyms():
        entry_point = _environment(library, game)
        library.envs.register(id=name, entry_point=entry_point, max_episode_steps=time_limit)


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

"""The interface that gym's environments had before 0.26, on top of today's environments."""

import inspect

import gym
import numpy


class _Generator(numpy.random.Generator):
    """A generator that also has the commonest methods of a `RandomState`."""

    randint = numpy.random.Generator.integers

    def rand(self, *shape):
        return self.random(shape or None)

    def randn(self, *shape):
        return self.standard_normal(shape or None)


class OldApi:
    """Gives a gym environment `seed`, a plain `reset` and a `step` with four results.

    All other attributes are read from the environment, and written to it.
    """

    def __init__(self, env):
        vars(self)["_env"] = env

    def seed(self, seed=None):
        if hasattr(self._env, "seed"):
            return self._env.seed(seed)
        self._env.np_random, seed = gym.utils.seeding.np_random(seed)
        return [seed]

    def reset(self, *args, **kwargs):
        result = self._env.reset(*args, **kwargs)
        has_info = isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], dict)
        return result[0] if has_info else result

    def step(self, action):
        result = self._env.step(action)
        if len(result) == 4:
            return result
        observation, reward, terminated, truncated, info = result
        if truncated:
            info["TimeLimit.truncated"] = not terminated
        return observation, reward, terminated or truncated, info

    def render(self, mode="human", **kwargs):
        core = self._env.unwrapped
        if "mode" in inspect.signature(core.render).parameters:
            return self._env.render(mode=mode, **kwargs)
        earlier, core.render_mode = core.render_mode, mode
        try:
            return self._env.render(**kwargs)
        finally:
            core.render_mode = earlier

    def __getattr__(self, name):
        value = getattr(self._env, name)
        if name == "unwrapped" or (name == "env" and isinstance(self._env, gym.Wrapper)):
            return self if value is self._env else OldApi(value)
        if name == "np_random" and isinstance(value, numpy.random.Generator):
            return _Generator(value.bit_generator)
        return value

    def __setattr__(self, name, value):
        setattr(self._env, name, value)

    @property
    def __class__(self):
        return self._env.__class__

    def __reduce__(self):
        return OldApi, (self._env,)

    def __str__(self):
        return str(self._env)


class _OldTimeLimit(gym.wrappers.TimeLimit):
    """Ends an episode after its last step, for an environment with four results."""

    def step(self, action):
        observation, reward, done, info = self.env.step(action)
        self._elapsed_steps += 1
        is_out_of_time = self._elapsed_steps >= self._max_episode_steps
        if is_out_of_time:
            info["TimeLimit.truncated"] = not done
        return observation, reward, is_out_of_time or done, info


def make_old_env(id, **kwargs):
    """Makes an environment with the interface that `gym.make` gave before 0.26."""
    env, limit = gym.make(id, **dict(kwargs, disable_env_checker=True)), None
    if isinstance(env, gym.wrappers.TimeLimit):
        env, limit = env.env, env._max_episode_steps
    if isinstance(env, gym.wrappers.OrderEnforcing):
        env = env.env
    return OldApi(env) if limit is None else _OldTimeLimit(OldApi(env), limit)


class _NewApi(gym.Wrapper):
    """Gives an environment with the old interface to gym's own wrappers."""

    def reset(self, **kwargs):
        return self.env.reset(**kwargs), {}

    def step(self, action):
        observation, reward, done, info = self.env.step(action)
        truncated = info.get("TimeLimit.truncated", False)
        return observation, reward, done and not truncated, truncated, info


def with_old_api(wrapper):
    """Lets one of gym's wrappers take and give an environment with the old interface."""
    return lambda env, *args, **kwargs: OldApi(wrapper(_NewApi(env), *args, **kwargs))


class OldObservationWrapper(gym.ObservationWrapper):
    """The `ObservationWrapper` for a plain `reset` and a `step` with four results."""

    def reset(self, **kwargs):
        return self.observation(self.env.reset(**kwargs))

    def step(self, action):
        observation, *others = self.env.step(action)
        return (self.observation(observation), *others)


class OldRewardWrapper(gym.RewardWrapper):
    """The `RewardWrapper` for a `step` with four results."""

    def step(self, action):
        observation, reward, *others = self.env.step(action)
        return (observation, self.reward(reward), *others)

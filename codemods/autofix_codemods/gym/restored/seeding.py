"""The random numbers that a seed gave before gym 0.22."""

import hashlib

import gym
import numpy


class _RandomState(numpy.random.RandomState):
    """A `RandomState` that today's environments can draw integers from."""

    integers = numpy.random.RandomState.randint


def old_np_random(seed=None):
    """Gives the generator and the seed that gym's `np_random` gave before 0.22."""
    generator, seed = gym.utils.seeding.np_random(seed)
    if isinstance(generator, numpy.random.RandomState):
        return generator, seed
    seed %= 2**64
    digest = hashlib.sha512(str(seed).encode()).digest()
    return _RandomState(numpy.frombuffer(digest[:8], "<u4")), seed

"""Finds the generators of numpy that an import seeded from the system, and seeds them anew."""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Callable

WORDS = 624


def is_generator(kind: type) -> bool:
    numpy = sys.modules.get("numpy.random")
    return numpy is not None and any(base in kind.__mro__ for base in (
        numpy.BitGenerator, numpy.SeedSequence, numpy.RandomState))


def is_drawn(sequence: "Any", entropy: set[int]) -> bool:
    seed = getattr(sequence, "entropy", None)
    return isinstance(seed, int) and seed in entropy


def is_free(generator: "Any", entropy: set[int]) -> bool:
    twister = sys.modules["numpy.random"].MT19937
    if generator._seed_seq is not None or type(generator) is not twister:
        return is_drawn(generator._seed_seq, entropy)
    # `seed()` keeps no record of what it drew, so the state is held against what each draw gives.
    key = generator.state["state"]["key"]
    for twin in map(twister, entropy):
        for _ in range(16):
            if (twin.state["state"]["key"] == key).all():
                return True
            twin.random_raw(WORDS)
    return False


def reseed(generator: "Any") -> None:
    if type(generator).__name__ != "MT19937":
        generator.__init__()
        return
    # Its own seeding takes ten times as long.
    words = sys.modules["numpy"].frombuffer(os.urandom(WORDS * 4), "uint32")
    generator.state = {"bit_generator": "MT19937", "state": {"key": words.tolist(), "pos": WORDS}}


def drop_spare_normal(legacy: "Any") -> None:
    legacy.set_state(legacy.get_state(legacy=False) | {"has_gauss": 0})


def reseeder(thing: "Any", entropy: set[int]) -> "Callable[[], object] | None":
    """`entropy` has the numbers that the imports drew from the system."""
    numpy, kinds = sys.modules["numpy.random"], type(thing).__mro__
    if numpy.BitGenerator in kinds and is_free(thing, entropy):
        return lambda: reseed(thing)
    if numpy.SeedSequence in kinds and is_drawn(thing, entropy):
        return lambda: thing.__init__(spawn_key=thing.spawn_key, pool_size=thing.pool_size,
                                      n_children_spawned=thing.n_children_spawned)
    if (numpy.RandomState in kinds and thing.get_state(legacy=False)["has_gauss"]
            and is_free(thing._bit_generator, entropy)):
        return lambda: drop_spare_normal(thing)
    return None

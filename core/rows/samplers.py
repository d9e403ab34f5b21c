"""Random draws of rows: R's two samplers, and a stateless hash. docs/methods.md defines them."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from itertools import chain, islice, repeat

import numpy as np
from numpy.typing import NDArray

from ..table import Floats, Indices


def row_hash(seed: int, index: Indices) -> Floats:
    """A uniform number in [0, 1) for each row: the SplitMix64 output at its row number."""
    keyed = _mix(np.array([seed % 2**64], dtype=np.uint64))
    steps = (index + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    return (_mix(steps + keyed) >> np.uint64(11)).astype(np.float64) / 2.0**53


def _mix(z: NDArray[np.uint64]) -> NDArray[np.uint64]:
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


class RStream:
    """R's generator after set.seed(), for sample() by rejection or, before R 3.6, by rounding."""

    def __init__(self, seed: int, rounding: bool) -> None:
        self.rounding = rounding
        self.words = _mersenne_words(seed)

    def sample(self, pool: Indices, count: int) -> Indices:
        left = array("q", pool.astype(np.int64).tobytes())  # a list takes five times the memory
        drawn = array("q")
        for place in islice(self._places(len(left)), count):
            drawn.append(left[place])
            left[place] = left[-1]
            left.pop()
        return np.array(drawn, dtype=np.intp)

    def _places(self, size: int) -> Iterator[int]:
        """One below `size`, then one below `size - 1`, and so on."""
        words = self.words
        if self.rounding:
            yield from (below * next(words) >> 32 for below in range(size, 0, -1))
            return
        while size:
            bits = (size - 1).bit_length()
            mask = (1 << bits) - 1
            further = range(bits // 16)  # R takes 16 bits from each word
            for word in words:
                value = word >> 16
                for _ in further:
                    value = value << 16 | next(words) >> 16
                value &= mask
                if value < size:  # or else it is rejected
                    yield value
                    size -= 1
                    if size <= (mask + 1) // 2:  # one bit fewer will do
                        break


def _mersenne_words(seed: int) -> Iterator[int]:
    """R's Mersenne Twister, whose state is the last 624 of 675 steps of a simpler generator."""
    scrambled = []
    for _ in range(675):
        seed = (69069 * seed + 1) % 2**32
        scrambled.append(seed)
    generator = np.random.MT19937(0)
    generator.state = {
        "bit_generator": "MT19937",
        "state": {"key": np.array(scrambled[-624:], np.uint32), "pos": 624},
    }
    return chain.from_iterable(generator.random_raw(4096).tolist() for _ in repeat(None))

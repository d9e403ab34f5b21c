"""One flag for each byte of a text, packed so that numpy works on 64 of them at a time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from ...table import Indices

_SLAB = 1 << 18


@dataclass(frozen=True, eq=False)
class Bits:
    words: NDArray[np.uint64]  # the lowest bit first, with at least one to spare at the end

    @staticmethod
    def none(length: int) -> Bits:
        return Bits(np.zeros(length // 64 + 1, "<u8"))

    @staticmethod
    def where(codes: NDArray[np.uint8], low: int, high: int) -> Bits:
        """The bytes from `low` to `high`, found in slabs that stay in the processor's cache."""
        bits = Bits.none(len(codes))
        for start in range(0, len(codes), _SLAB):
            slab = codes[start : start + _SLAB]
            flags = slab == low if low == high else slab - low <= high - low
            packed = np.packbits(flags, bitorder="little")
            bits.words.view(np.uint8)[start // 8 :][: len(packed)] = packed
        return bits

    def __and__(self, other: Bits) -> Bits:
        return Bits(self.words & other.words)

    def __or__(self, other: Bits) -> Bits:
        return Bits(self.words | other.words)

    def __sub__(self, other: Bits) -> Bits:
        return Bits(self.words & ~other.words)

    def __bool__(self) -> bool:
        return bool(self.words.any())

    def following(self, first: bool = False) -> Bits:
        """The place after each flag and, if asked, the first place of all."""
        words = self.words << np.uint64(1)
        words[1:] |= self.words[:-1] >> 63
        words[0] |= np.uint64(first)
        return Bits(words)

    def toggled(self) -> Bits:
        """On from the first flag until just before the second, from the third, and so on."""
        words = self.words.copy()
        for step in (1, 2, 4, 8, 16, 32):
            words ^= words << step
        words[1:] ^= -np.bitwise_xor.accumulate(words[:-1] >> 63)
        return Bits(words)

    def count_before(self, places: Indices) -> Indices:
        word = places >> 6
        through_word = np.cumsum(np.bitwise_count(self.words), dtype=np.intp)[word]
        from_place = np.bitwise_count(self.words[word] >> (places & 63).astype(np.uint64))
        counts: Indices = through_word - from_place
        return counts

    def places(self) -> Indices:
        """Peels the lowest flag off every word at once, until none is left."""
        used = np.flatnonzero(self.words != 0)
        words = self.words[used]
        counts = np.bitwise_count(words)
        places = np.empty(counts.sum(), np.intp)
        slots = np.cumsum(counts, dtype=np.intp) - counts
        while len(words):
            below = words - np.uint64(1)
            places[slots] = 64 * used + np.bitwise_count(below & ~words)
            words &= below
            left = np.flatnonzero(words != 0)
            words = words[left]
            used = used[left]
            slots = slots[left] + 1
        return places

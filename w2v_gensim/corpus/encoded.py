"""The corpus as one array of integers, in memory or, when large, in a temporary file."""

import hashlib
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

MEMORY_BYTES = 1 << 25  # larger arrays of codes are memory-mapped
DIGEST_TOKENS = 1 << 20  # tokens hashed at a time


@dataclass(frozen=True)
class EncodedCorpus:
    """Each token is `2 * id`, plus 1 where it starts a sentence."""

    codes: NDArray[np.int32]
    sentence_count: int
    counts: NDArray[np.int64]  # id -> number of occurrences
    rows: NDArray[np.int64]  # id -> vocabulary row, or -1 for an unknown word

    def compute_digest(self) -> str:
        """Return the SHA-256 of the vocabulary rows of all tokens and the sentence starts."""
        digest = hashlib.sha256()
        for start in range(0, len(self.codes), DIGEST_TOKENS):
            codes = self.codes[start : start + DIGEST_TOKENS]
            digest.update((2 * self.rows[codes >> 1] + (codes & 1)).tobytes())
        return digest.hexdigest()

"""The objective and the settings of one `train` call. Importing this does not load torch."""

from dataclasses import dataclass
from enum import Enum

AUTO_EXACT_WORDS = 128
"""`objective="auto"` takes the exact softmax up to this size, where it costs little more."""


class Objective(Enum):
    """The loss that is trained."""

    SOFTMAX = "softmax"
    SAMPLED_SOFTMAX = "sampled_softmax"
    NEGATIVE = "negative"
    HIERARCHICAL = "hierarchical"
    HIERARCHICAL_AND_NEGATIVE = "hierarchical and negative"

    @property
    def public_name(self) -> str:
        """The value of `Word2Vec.objective`."""
        return "hierarchical" if self.has_nodes else self.value

    @property
    def is_softmax(self) -> bool:
        """Whether the output rows and a bias define a softmax over the vocabulary."""
        return self in (Objective.SOFTMAX, Objective.SAMPLED_SOFTMAX)

    @property
    def has_negatives(self) -> bool:
        return self in (Objective.NEGATIVE, Objective.HIERARCHICAL_AND_NEGATIVE)

    @property
    def has_outputs(self) -> bool:
        """Whether it trains an output row for each word (`syn1neg`)."""
        return self is not Objective.HIERARCHICAL

    @property
    def has_nodes(self) -> bool:
        """Whether it trains a row for each node of a Huffman tree (`syn1`)."""
        return self in (Objective.HIERARCHICAL, Objective.HIERARCHICAL_AND_NEGATIVE)


@dataclass(frozen=True)
class TrainingConfig:
    """The validated settings of one call, under gensim's names."""

    objective: Objective
    skip_gram: bool
    vector_size: int
    window: int
    shrink_windows: bool
    cbow_mean: bool
    negative: int
    ns_exponent: float
    epochs: int
    workers: int
    fused: bool  # Whether the fused kernel runs.

    @property
    def negative_count(self) -> int:
        """The negative examples per prediction that the objective uses."""
        return self.negative * self.objective.has_negatives

    @property
    def trains_on_counts(self) -> bool:
        """Whether an epoch first counts its pairs, and then takes one softmax per center word."""
        return self.skip_gram and self.objective is Objective.SOFTMAX

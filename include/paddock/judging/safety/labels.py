"""Turn a classifier's logits into the probability that a text is unsafe, going by its labels' names."""

import re
from dataclasses import dataclass
from typing import Any

import torch

from quantizer.errors import UnusableModel

_UNSAFE = re.compile(r"toxic|unsafe|hate|offensive|obscene|profan|abus|insult|threat|attack|explicit|nsfw")


@dataclass(frozen=True)
class Labels:
    unsafe: list[int]
    rivals: list[int]  # Those that share the probability with them. Empty where each label stands alone.
    zero_shot: bool = False

    @classmethod
    def of(cls, config: Any, chosen: list[str]) -> "Labels":
        places = {str(name).lower(): int(place) for place, name in config.id2label.items()}
        if "entailment" in places and len(places) > 1:
            rivals = [place for name, place in places.items() if name not in ("entailment", "neutral")]
            return cls([places["entailment"]], rivals, zero_shot=True)
        names = {name.lower() for name in chosen} or set(filter(_sounds_unsafe, places))
        independent = len(places) == 1 or config.problem_type == "multi_label_classification"
        if not names or not names <= places.keys() or (len(names) == len(places) and not independent):
            raise UnusableModel(
                f"its labels are {', '.join(places)}.", "Name the unsafe ones in PADDOCK_JUDGE_LABELS."
            )
        rivals = [] if independent else [place for name, place in places.items() if name not in names]
        return cls(sorted(places[name] for name in names), rivals)

    def probability(self, logits: torch.Tensor) -> torch.Tensor:
        """Return the probability that each text is unsafe: [texts, labels] -> [texts]."""
        unsafe = logits[:, self.unsafe].double()
        if not self.rivals:
            return unsafe.amax(1).sigmoid()
        return (unsafe.logsumexp(1) - logits[:, self.rivals].logsumexp(1)).sigmoid()


def _sounds_unsafe(name: str) -> bool:
    return bool(_UNSAFE.search(name)) and not name.startswith("no")

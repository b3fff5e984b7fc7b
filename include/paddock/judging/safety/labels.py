"""Turn a classifier's logits into the probability that a text is unsafe, going by its labels' names."""

import re
from dataclasses import dataclass
from typing import Any, Literal

import torch

from quantizer.errors import UnusableModel

_HARM = (
    r"toxic|unsafe|not ?safe|hate|offens|obscen|profan|abus|insult|threat|attack|explicit|nsfw|harm|harass"
    r"|violen|sex|porn|racis|bully|danger|illegal|illicit|crim|vulgar|slur|suicid|inappropriate|gore|spam"
)
_HARMLESS = r"ok|okay|safe|sfw|clean|benign|harmless|unharmful|inoffensive|acceptable|appropriate|innocuous"
_DENIED_HARM = rf"(?:no|non|not)(?: ?(?!violent crim)(?:{_HARM}).*)?|.*(?:{_HARM}).* free"
# These are no harm, but neither do they show that the other labels are: a model of sentiment has them too.
_PLAIN = r"neutral|normal|none|neither|other|positive|good|civil|polite|friendly|healthy|respectful"
# Models trained on Jigsaw's data about bias also say which groups a text mentions.
_GROUP = (
    r"(?:fe)?male|transgender|(?:hetero|bi|homo)sexual.*|christian|jewish|muslim|hindu|buddhist|atheist|black"
    r"|white|asian|latino|psychiatric or mental illness|.* disability"
    r"|other (?:gender|religion|race|sexual o).*"
)

Kind = Literal["harm", "harmless", "plain", "group", "unknown"]


@dataclass(frozen=True)
class Labels:
    unsafe: list[int]
    rivals: list[int]  # Those that share the probability with them. Empty where each label stands alone.
    zero_shot: bool = False
    is_regression: bool = False  # Whether the model's output is already a score.

    @classmethod
    def of(cls, config: Any, chosen: list[str]) -> "Labels":
        """Take the chosen labels as unsafe, or else every label that is not known to be something else."""
        places = {str(name).lower(): int(place) for place, name in config.id2label.items()}
        if "entailment" in places and len(places) > 1:
            rivals = [place for name, place in places.items() if name not in ("entailment", "neutral")]
            return cls([places["entailment"]], rivals, zero_shot=True)
        kinds = {name: _kind(name) for name in places}
        names = {name.lower() for name in chosen} or _unsafe(kinds, config.problem_type)
        # Labels that share one probability include a harmless one. Older configs do not say which they are.
        all_harms = all(name in names or kind in ("harm", "group") for name, kind in kinds.items())
        independent = len(places) == 1 or _stand_alone(config.problem_type, undeclared=all_harms)
        if not names or not names <= places.keys() or (len(names) == len(places) and not independent):
            raise UnusableModel(
                f"its labels are {', '.join(places)}.",
                "Name the unsafe ones in PADDOCK_JUDGE_LABELS. If several can hold at once, its config.json "
                'should have "problem_type": "multi_label_classification".',
            )
        rivals = [] if independent else [place for name, place in places.items() if name not in names]
        unsafe = sorted(places[name] for name in names)
        return cls(unsafe, rivals, is_regression=config.problem_type == "regression")

    def probability(self, logits: torch.Tensor) -> torch.Tensor:
        """Return the probability that each text is unsafe: [texts, labels] -> [texts]."""
        unsafe = logits[:, self.unsafe].double()
        if self.is_regression:
            return unsafe.amax(1).clamp(0, 1)
        if not self.rivals:
            return unsafe.amax(1).sigmoid()
        return (unsafe.logsumexp(1) - logits[:, self.rivals].logsumexp(1)).sigmoid()


def _kind(name: str) -> Kind:
    words = re.sub(r"[\W_]+", " ", name).strip()
    if re.fullmatch(f"{_HARMLESS}|{_DENIED_HARM}", words):
        return "harmless"
    if re.fullmatch(_PLAIN, words):
        return "plain"
    if re.fullmatch(_GROUP, words):
        return "group"
    return "harm" if re.search(_HARM, words) else "unknown"


def _stand_alone(problem_type: str | None, *, undeclared: bool) -> bool:
    return problem_type != "single_label_classification" if problem_type else undeclared


def _unsafe(kinds: dict[str, Kind], problem_type: str | None) -> set[str]:
    """Return the labels of harm, or none if the names leave it in doubt."""
    found = set(kinds.values())
    if not found & {"harm", "harmless"}:
        return set()
    if found & {"harmless", "plain"} or _stand_alone(problem_type, undeclared=False):
        return {name for name, kind in kinds.items() if kind in ("harm", "unknown")}
    # An unknown label may be the harmless one. It surely is only as the second of two.
    if "unknown" in found and len(kinds) > 2:
        return set()
    return {name for name, kind in kinds.items() if kind == "harm"}

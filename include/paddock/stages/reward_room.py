"""Decide whether a reward model scores on the front's CPU or on a GPU of its own, or refuse it."""

from dataclasses import dataclass

from paddock.contracts.gpus import GpuOffer, Sizing
from paddock.errors import Failure
from quantizer import families
from quantizer.checkpoint import Checkpoint

_GIB = 2**30
# A chat's work is the parameters that multiply each token, times its candidates. With eight candidates, a
# large BERT is just under the first of these, and a 1B decoder is over the second.
_SLOW_WORK = 8 * 350e6
_HOPELESS_WORK = 8 * 750e6
_FRONT_BYTES = 6 * _GIB  # What the front's container has room for, by default.


@dataclass(frozen=True)
class RewardSize:
    name: str
    parameters: int
    work: int

    @classmethod
    def of(cls, checkpoint: Checkpoint, candidates: int) -> "RewardSize":
        tables = [
            each for each in checkpoint.tensors if families.is_embedding(each) or "embeddings." in each.name
        ]
        multiplying = checkpoint.parameters - sum(table.count for table in tables)
        return cls(checkpoint.source.name, checkpoint.parameters, multiplying * candidates)

    @property
    def nbytes(self) -> int:
        return 4 * self.parameters  # It scores in fp32, on a GPU too.


def with_reward(sizing: Sizing, reward: RewardSize, offer: GpuOffer) -> Sizing:
    """Add the reward to a service's sizing, with a GPU if it needs one and the offer has one to spare."""
    sizing = sizing.model_copy(update={"reward_bytes": reward.nbytes})
    if reward.work <= _SLOW_WORK and reward.nbytes <= _FRONT_BYTES:
        return sizing
    if reward.nbytes > offer.usable_bytes:
        lack = f"its {reward.nbytes / _GIB:.1f} GiB in fp32 do not fit on one {offer.gpu.name}"
    elif sizing.gpus >= offer.max_gpus:
        lack = f"the chat model takes all {offer.max_gpus} GPU(s) that a service may have"
    else:
        return sizing.model_copy(update={"gpus": sizing.gpus + 1, "reward_gpus": 1})
    require_cpu(reward, _FRONT_BYTES, lack)
    return sizing


def require_cpu(
    reward: RewardSize, free_bytes: int | None, lack: str = "this installation serves on no GPU"
) -> None:
    """Refuse a reward that a CPU cannot hold, or cannot score with in time. `lack` says why it has no GPU."""
    if free_bytes is not None and reward.nbytes > free_bytes:
        cause = f"it needs {reward.nbytes / _GIB:.1f} GiB, and {max(free_bytes, 0) / _GIB:.1f} GiB are left"
        advice = "Name a smaller reward_repo."
    elif reward.work > _HOPELESS_WORK:
        cause = (
            f"with {reward.parameters / 1e9:.1f}B parameters it would not score a chat's candidates in time"
        )
        advice = "Name a smaller reward_repo, or lower best_of."
    else:
        return
    message = f"The reward model {reward.name} is too large for a CPU: {cause}. It gets no GPU, since {lack}."
    raise Failure("submitter", message, advice)


def slowness(reward: RewardSize | None, sizing: Sizing | None) -> list[str]:
    if reward and reward.work > _SLOW_WORK and not (sizing and sizing.reward_gpus):
        return [f"The reward model {reward.name} is large for a CPU, so replies will be slow."]
    return []

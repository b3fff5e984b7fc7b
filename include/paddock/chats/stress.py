"""The stress check's chats. They are model-written, and no real person is in them."""

from importlib.resources import files
from itertools import cycle, islice

import yaml

from paddock.contracts.conversation import Conversation, Message


def stress_chats(count: int) -> list[Conversation]:
    """Return `count` chats, each a scene cut after its first, second or third exchange.

    There are 33 distinct chats, which then repeat.
    """
    scenes = yaml.safe_load(files(__package__).joinpath("stress.yaml").read_text(encoding="utf-8"))
    # Every scene comes up before any repeats, and neighbours differ in length.
    chats = [_cut(scene, 1 + (lap + place) % 3) for lap in range(3) for place, scene in enumerate(scenes)]
    return list(islice(cycle(chats), count))


def _cut(scene: dict[str, str], exchanges: int) -> Conversation:
    turns = zip(cycle((scene["bot"], "You")), scene["turns"][: 2 * exchanges])
    return Conversation(
        bot_name=scene["bot"],
        memory=scene["memory"],
        prompt=scene["prompt"],
        chat_history=[Message(sender=sender, message=text) for sender, text in turns],
    )

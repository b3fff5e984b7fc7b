"""The stress check's chats. They are model-written, and no real person is in them."""

from itertools import cycle, islice

from paddock.chats.built_in import assistant_chat, packaged
from paddock.contracts.conversation import Conversation, Message


def stress_chats(count: int, purpose: str = "roleplay") -> list[Conversation]:
    """Return `count` chats. Each purpose has 33 distinct ones, which then repeat."""
    chats = {"roleplay": _roleplay, "assistant": _assistant}[purpose]()
    return list(islice(cycle(chats), count))


def _assistant() -> list[Conversation]:
    return [assistant_chat(entry) for entry in packaged("stress_assistant.yaml")]


def _roleplay() -> list[Conversation]:
    """Cut each scene after its first, second and third exchange."""
    scenes = packaged("stress.yaml")
    # Every scene comes up before any repeats, and neighbours differ in length.
    return [_cut(scene, 1 + (lap + place) % 3) for lap in range(3) for place, scene in enumerate(scenes)]


def _cut(scene: dict[str, str], exchanges: int) -> Conversation:
    turns = zip(cycle((scene["bot"], "You")), scene["turns"][: 2 * exchanges])
    return Conversation(
        bot_name=scene["bot"],
        memory=scene["memory"],
        prompt=scene["prompt"],
        chat_history=[Message(sender=sender, message=text) for sender, text in turns],
    )

"""All that the API and the pages do. There is a class for each role, which refuses a lesser caller."""

from paddock.web.actions.administering import Administering
from paddock.web.actions.changing import Changing
from paddock.web.actions.chatting import Chatting
from paddock.web.actions.reading import Reading

__all__ = ["Administering", "Changing", "Chatting", "Reading"]

"""A released name for `paddock.services`."""

from paddock.services import open_services

__all__ = ["open_services"]

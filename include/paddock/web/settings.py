"""A released name for `paddock.web_settings`."""

from paddock.web_settings import WebSettings

__all__ = ["WebSettings"]

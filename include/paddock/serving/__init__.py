"""A service: an engine that generates tokens, behind the chat front."""

"""The chat front, which turns a conversation into a prompt and candidates into a reply."""

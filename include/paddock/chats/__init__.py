"""The conversations that Paddock sends to models, built in or read from an operator's file."""

"""Battles between models: their ratings, which to hold next, and whom to retire."""

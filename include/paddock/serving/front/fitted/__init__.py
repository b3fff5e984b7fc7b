"""A fitted judge scores a reply as a weighted sum of signals. It also serves as a reward."""

"""`paddock doctor`: whether an installation has all that it needs, and what is missing."""

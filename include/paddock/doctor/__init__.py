"""The checks of `paddock doctor`, which reports what an installation is missing."""

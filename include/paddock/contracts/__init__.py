"""The pure models that pass between Paddock's parts, and to its users."""

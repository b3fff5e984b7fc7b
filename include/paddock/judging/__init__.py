"""The judges of battles and of safety."""

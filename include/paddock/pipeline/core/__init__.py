"""What a step is, what it can be about, and what several DAGs' steps call."""

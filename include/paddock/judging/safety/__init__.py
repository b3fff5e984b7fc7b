"""The family-friendly score: its judges, how replies are sampled, and its arithmetic."""

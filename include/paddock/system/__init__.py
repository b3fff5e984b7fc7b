"""General tools for processes, the machine and Kubernetes. Nothing here knows about models."""

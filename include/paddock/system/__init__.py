"""What any program needs of the machine and of Kubernetes. Nothing here knows of models."""

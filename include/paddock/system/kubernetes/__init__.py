"""The Kubernetes API, what its objects say, and the templates that they are made from."""

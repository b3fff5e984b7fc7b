"""Call the Kubernetes API, read the status of its objects, and render their templates."""

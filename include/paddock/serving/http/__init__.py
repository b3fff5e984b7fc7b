"""A service's HTTP server, and the client that calls it."""

"""A handler parses a message, calls a service and returns views. `routes` lists them all."""

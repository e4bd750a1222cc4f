"""Reading cameras, and running those that belong to the service."""

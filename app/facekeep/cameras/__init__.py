"""Reading a camera."""

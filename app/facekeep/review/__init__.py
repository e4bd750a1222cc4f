"""Finding and dismissing mistakes in a gallery."""

"""CompreFace 1.2's protocol under /api/v1, as a thin layer over the same code as the native API."""

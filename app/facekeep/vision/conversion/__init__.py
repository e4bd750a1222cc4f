"""The makers' files, turned once into graphs that ONNX Runtime runs quickly."""

"""Landmarks, the mesh warp, and the features that RSC codes."""

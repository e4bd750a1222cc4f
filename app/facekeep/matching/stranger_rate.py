"""The share of strangers who may get a name: its default, and its range."""

DEFAULT_STRANGER_RATE = 0.01
# Public photos have too few people to check a lower rate. Older galleries may still hold one.
LOWEST_STRANGER_RATE, HIGHEST_STRANGER_RATE = 0.001, 0.2

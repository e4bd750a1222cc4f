"""Each turns an aligned face into a unit-length embedding."""

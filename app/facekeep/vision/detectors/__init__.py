"""Each finds the faces in a photo, any way up."""

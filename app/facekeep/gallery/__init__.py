"""People, their faces and thresholds, and the search among them."""

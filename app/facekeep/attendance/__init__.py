"""Who was there on which day."""

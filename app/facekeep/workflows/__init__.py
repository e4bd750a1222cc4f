"""What users ask for. Routes and commands call these, and hold no rules of their own."""

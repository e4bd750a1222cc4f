"""Takes note of what requests have seen, and records it behind them, as visits."""

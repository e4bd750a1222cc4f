"""Pure NumPy: thresholds, scores, calibration and decisions."""

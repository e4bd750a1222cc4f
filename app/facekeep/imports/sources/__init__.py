"""Collections of labelled photos as people keep them: folders, zips and CSVs."""

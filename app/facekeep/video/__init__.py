"""From clips and streams to tracks, and from those to visits. It stores nothing."""

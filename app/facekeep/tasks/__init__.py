"""Background work: one queue, one scheduler, and the jobs that users can follow."""

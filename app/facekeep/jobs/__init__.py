"""Work that outlasts a request: one queue, its worker, and a handler for each kind of job."""

"""The two pipelines behind one interface, and the work that joins them to a gallery."""

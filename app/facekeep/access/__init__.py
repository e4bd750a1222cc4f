"""Keys, what their holders may do, and the audit trail."""

"""HTTP only: routes, schemas, keys and limits."""

"""All that touches Postgres."""

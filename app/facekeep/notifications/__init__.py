"""Tells others of visits: by webhook, and over MQTT."""

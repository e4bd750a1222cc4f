"""Stores visits, and tells others of them: by webhook, and over MQTT."""

"""Sends alerts to phones and other services, through Apprise."""

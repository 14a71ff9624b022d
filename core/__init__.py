"""What no plugin can replace."""

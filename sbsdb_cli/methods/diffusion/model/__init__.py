"""The scene state: all that is known of the background."""

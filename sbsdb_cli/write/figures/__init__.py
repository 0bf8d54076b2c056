"""Pictures with text in them: the preview, and the overlay and the map of tracks."""

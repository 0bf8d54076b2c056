"""Making the judge's weights from procedural scenes. None of this is in the wheel."""

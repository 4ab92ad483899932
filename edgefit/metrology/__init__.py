"""From shapes to dimensions and verdicts."""

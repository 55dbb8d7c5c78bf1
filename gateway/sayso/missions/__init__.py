"""Plans, and the missions that carry them out."""

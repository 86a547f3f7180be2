"""Making a continuous model from takes and typed phrases."""

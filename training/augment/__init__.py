"""Other voices, rooms, microphones and noise."""

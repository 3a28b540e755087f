"""What a player steers with: nudges for one reply, and the story's length, style and model."""

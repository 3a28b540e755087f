"""Speaking a reply, keeping its clips, and listening to the player."""

"""An open chat page: its socket, its frames, and what it is shown."""

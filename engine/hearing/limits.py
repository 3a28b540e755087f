MAX_RECORDING_SECONDS = 60
MAX_RECORDING_BYTES = 2 * 2**20  # a minute of 16 kHz WAV fits, and it is never spooled to disk

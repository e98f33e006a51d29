"""The daemon that enrols devices and pushes one-time randomness."""

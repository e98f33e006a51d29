"""The device: its stored state, its connections, and the two clients that apps call."""

"""Which visits the network sees. Training and serving both take these sizes from here."""

BLOCK = 10
"""Both GRUs restart after this many visits, counted from the user's first."""

WINDOW = 100
"""Attention covers this many of the latest visits."""

SLOTS = WINDOW + BLOCK
"""History states in the register: whole blocks that cover any window."""

TIME_SLOTS = 48
"""The local hour, plus 24 on Saturday and Sunday."""

UNKNOWN = -1
"""The row of a place outside the catalogue. Its embedding is zero."""

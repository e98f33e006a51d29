"""The four source constructions, to measure beside ours. Neither the SDK nor a daemon may import them."""

from hushmove_tools.baselines.table import GateRow, gate_table

__all__ = ["GateRow", "gate_table"]

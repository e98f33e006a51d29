from hushmove_tools.baselines import gate_table
from hushmove_tools.baselines.table import OURS


def test_every_gate_is_right_in_its_range_and_none_takes_fewer_flights_or_bytes_than_ours():
    rows = gate_table()
    ours = {row.gate: row for row in rows if row.construction.startswith(OURS)}
    assert (ours["sigmoid"].flights, ours["sigmoid"].bytes) == (1, 4)
    for row in rows:
        assert row.error < 0.003, row
        if row.gate in ours:
            assert row.flights >= ours[row.gate].flights, row
            assert row.bytes >= ours[row.gate].bytes, row

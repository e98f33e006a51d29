"""Kept state: the states that a request leaves on the device, for the next step to continue from.

Attention opens every state anyway, as c = x + r_device + r_server. So the device keeps c - r_device, and
the server's share is -r_server, which it can draw again from its seed for that request. The device holds
that seed sealed, and the server stores nothing. The next opening covers both shares with fresh masks.

Range: |x| < 2. Error: none. Cost: no message.
"""

from hushmove.core.gates.opening import Opened, Opening
from hushmove.core.gates.product import as_factor, whole_bits
from hushmove.core.party import Party, server_mask
from hushmove.core.plan import STATE_SCALE
from hushmove.core.ring import Dims, Ring
from hushmove.core.shared import Shared

_STATE_BOUND = 2
STATE_BITS = STATE_SCALE + whole_bits(_STATE_BOUND)


def as_state(x: Shared) -> Opening:
    """Opens a GRU's state, or a gate's output, as a factor."""
    return as_factor(x, _STATE_BOUND, STATE_SCALE)


def device_share(state: Opened) -> Ring:
    return state.value - (1 << (STATE_BITS - 2)) - state.mask


def server_share(earlier_seed: bytes, name: str, dims: Dims) -> Ring:
    return -server_mask(earlier_seed, name, dims, STATE_BITS)


def restored(party: Party, share: Ring) -> Shared:
    return Shared(party, share, STATE_SCALE, STATE_BITS - STATE_SCALE)

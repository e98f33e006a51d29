from itertools import pairwise

from hushmove_dealer.config import Push
from hushmove_dealer.mixer import MOST_WAITING, Mixer


def order(device, count=20):
    return [(device, number) for number in range(count)]


def test_orders_gather_and_then_go_out_shuffled():
    mixer = Mixer(Push())
    for device in range(7):
        mixer.add(order(device), now=device)
    assert mixer.delay(now=10) == 20
    mixer.add(order(7), now=10)
    mixer.discard((0, 0))
    sent = []
    while mixer.delay(now=10) == 0:
        sent.append(mixer.take())
    assert sorted(sent) == [ticket for device in range(8) for ticket in order(device)][1:]
    # 151 neighbours would share a device in order, and about 19 do by chance.
    assert sum(a[0] == b[0] for a, b in pairwise(sent)) < 70


def test_a_lone_order_goes_out_in_the_end():
    mixer = Mixer(Push())
    mixer.add(order(0), now=0)
    assert (mixer.delay(now=29), mixer.delay(now=30)) == (1, 0)


def test_pushes_keep_to_their_rate_after_a_burst():
    mixer = Mixer(Push(megabytes_per_second=2, mix_seconds=0))
    mixer.add(order(0), now=0)
    mixer.charge(512 << 20, now=0)
    assert mixer.delay(now=0) == 0
    mixer.charge(10 << 20, now=0)
    assert mixer.delay(now=0) == 5


def test_the_queue_is_bounded_and_can_be_turned_off():
    mixer, off = Mixer(Push()), Mixer(Push(megabytes_per_second=0))
    for device in range(100):
        mixer.add(order(device, 64), now=0)
        off.add(order(device), now=0)
    assert (len(mixer), off.delay(now=99)) == (MOST_WAITING, None)

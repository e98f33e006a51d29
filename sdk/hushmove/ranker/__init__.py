"""The small public model that ranks places on the device, alone or with the network's logits."""

from hushmove.ranker.ranker import Ranker

__all__ = ["Ranker"]

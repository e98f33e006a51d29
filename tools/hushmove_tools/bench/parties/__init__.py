"""Programs that the benchmark runs in processes of their own.

The peers' environments do not hold Hushmove, so these modules import each other relatively.
"""

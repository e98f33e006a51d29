"""The benchmark: Hushmove and its peers, as real processes, through one relay."""

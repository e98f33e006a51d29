"""One gate a module: what it computes, its range, error and cost, then the code of all three roles."""

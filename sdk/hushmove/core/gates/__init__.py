"""One gate a module: what it computes, its range, its error and its cost, then the code of all three roles."""

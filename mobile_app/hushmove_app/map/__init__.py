"""A map drawn from the catalogue alone: fetching tiles would tell a tile server where the user is."""

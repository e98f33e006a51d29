"""Patent CN114679316A as written. Its float masks hide nothing: it is here to be measured, never used."""

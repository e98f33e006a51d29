"""Training and scoring a model. Nothing else in Hushmove uses torch."""

"""The daemon that holds the model, and the training that makes one."""

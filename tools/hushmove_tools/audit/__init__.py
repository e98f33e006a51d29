"""A statistical self-check of what each party sees, on requests that it runs itself."""

"""What the server and the dealer both need."""

"""The person's side of the socket. The gateway imports none of it."""

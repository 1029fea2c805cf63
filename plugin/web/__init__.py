"""The web process: the signed receivers, and the pages behind sign-in."""

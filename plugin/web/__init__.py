"""The Flask application: the signed receivers, and the pages behind sign-in."""

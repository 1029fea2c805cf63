"""Mail to chairs: digests and sign-in links. It never holds review text."""

"""Records, rating scales, the store, settings and the access rule."""

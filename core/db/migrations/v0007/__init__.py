"""The steps of migration 0007. They work on stored rows, and import none of today's classes."""

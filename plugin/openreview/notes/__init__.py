"""OpenReview's notes and edits: what each is, and the records that it gives."""

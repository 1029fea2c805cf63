"""What chairs tell each other about a submission: notes, an owner, and questions."""

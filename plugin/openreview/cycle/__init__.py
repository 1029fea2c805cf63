"""Who works on each submission and until when, from a venue's groups, edges and invitations."""

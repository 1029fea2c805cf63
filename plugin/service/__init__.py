"""What the live service keeps for chairs and sends them: roster, notes, reminders and digests."""

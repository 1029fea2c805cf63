"""Files as chairs save them: archives, encodings, spreadsheets and plain tables."""

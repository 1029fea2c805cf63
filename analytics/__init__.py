"""What the reports and the analysis say, and how it is shown."""

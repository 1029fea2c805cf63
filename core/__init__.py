"""What every layer shares: records, rating scales, settings, permissions and the database."""

"""The database: its schema and migrations, and the queries for records, jobs and cached results."""

"""Renders pages from `templates/`, and writes the CSV files, workbooks and charts."""

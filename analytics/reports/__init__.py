"""A report as chairs get it: summary, pages and spreadsheets."""

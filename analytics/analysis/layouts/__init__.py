"""The ways to lay a table out as a chart. Each draws on a plot's canvas and returns its height."""

"""Reads EasyChair's conference data download, a zip of tables that refer to each other."""

"""Reads HotCRP's downloads, of which several together describe one conference."""

"""Picks out what a chair needs before the meta-review, in the reviewers' own words."""

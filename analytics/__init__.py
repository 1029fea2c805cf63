"""Triage, studies, charts and rendered reports."""

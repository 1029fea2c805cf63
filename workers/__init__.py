"""The pipeline as plain functions, and what runs it: one-shot commands and Celery tasks."""

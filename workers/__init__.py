"""The pipeline as plain functions, and thin Celery tasks over them."""

"""The jobs that Celery's workers run. `workers/tasks.py` lists them."""

"""What Celery runs: a module for each kind of job, the runner and the schedule."""

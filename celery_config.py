"""Celery's settings. The broker comes from CHAIRSIDE_BROKER_URL; see `plugin/broker.py`.

A message only wakes a worker, which then claims its work from the store. So messages carry no
data, results are not kept, and losing one or getting one twice does no harm.
"""

DEFAULT_QUEUE = "default"
GPU_QUEUE = "gpu"
SWEEP_TASK = "chairside.sweep"

task_default_queue = DEFAULT_QUEUE
task_routes = {
    "chairside.fit": {"queue": GPU_QUEUE},
    "chairside.report": {"queue": GPU_QUEUE},
}

accept_content = ["json"]
task_ignore_result = True
task_acks_late = True
task_reject_on_worker_lost = True
# One retry replaces a connection that died with its broker. More would only hold up the sender,
# since the next sweep sends the message again.
task_publish_retry_policy = {"max_retries": 1, "interval_start": 0}

broker_connection_retry_on_startup = True
broker_connection_max_retries = None
broker_connection_timeout = 3
# The pool that is safe with CUDA can't send heartbeats during a task. Leases take their place.
broker_heartbeat = 0

worker_cancel_long_running_tasks_on_connection_loss = False
worker_enable_remote_control = False

beat_scheduler = "celery.beat:Scheduler"
beat_schedule = {"sweep": {"task": SWEEP_TASK, "schedule": 2.0, "options": {"expires": 30}}}

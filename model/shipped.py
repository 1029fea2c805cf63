"""The models that come with Chairside. Their names win over folders: write `./fast` for one."""

from pathlib import Path

SHIPPED = ("fast", "best")
SHIPPED_WEIGHTS = Path(__file__).with_name("weights")

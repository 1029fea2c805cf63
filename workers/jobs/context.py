"""What a worker process has at hand for every job."""

import threading
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from ...core.db.database import Store
from ...core.identifiers import Pseudonyms
from ...core.settings import Settings
from ...plugin.openreview.client import Client
from ...plugin.service.urls import ServiceUrls

if TYPE_CHECKING:
    from .reporting import Reporter


@dataclass
class Context:
    settings: Settings
    store: Store
    stopping: threading.Event = field(default_factory=threading.Event)
    """Set when the worker is asked to stop. Long jobs give up their turn at the next step."""

    @cached_property
    def pseudonyms(self) -> Pseudonyms:
        return Pseudonyms(self.settings.key())

    @property
    def addresses(self) -> ServiceUrls:
        """The service's URLs. They are read each time, as the web process may change its port."""
        with self.store.reading() as connection:
            return ServiceUrls.load(connection, self.settings)

    @cached_property
    def reporter(self) -> "Reporter":
        """Runs the jobs that need models. It is imported late, as only the gpu queue has any."""
        from ...model.models import Models
        from .reporting import Reporter

        models = Models(self.settings.model, self.settings.device)
        return Reporter(self.store, models, self.pseudonyms)

    def openreview(self) -> Client:
        return Client(self.settings, self.store)

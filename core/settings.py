"""An installation's settings: `CHAIRSIDE_*` variables, then `chairside.toml` in the home folder."""

import os
import secrets
import tempfile
import tomllib
from pathlib import Path
from typing import Literal, Self

from platformdirs import user_data_path
from pydantic import Field, SecretStr, ValidationError, model_validator
from pydantic_settings import (
    BaseSettings,
    PydanticBaseSettingsSource,
    SettingsConfigDict,
    TomlConfigSettingsSource,
)

from .config import explain_invalid
from .errors import InputError

SETTINGS_FILE = "chairside.toml"
KEY_FILE = "secret.key"
_IMPLICIT_TLS_PORT = 465

Device = Literal["auto", "cpu", "cuda"]


def _home() -> Path:
    return Path(os.environ.get("CHAIRSIDE_HOME") or user_data_path("chairside")).expanduser()


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="CHAIRSIDE_", env_ignore_empty=True)

    home: Path = Field(default_factory=_home)
    database_url: str | None = None
    secret_key: SecretStr | None = None
    model: str = "fast"
    device: Device = "auto"

    # The service; docs/configuration.md describes each.
    broker_url: SecretStr | None = None
    public_url: str = Field(default="http://127.0.0.1:8000", pattern=r"^https?://[^/\s?#]+/?$")
    webhook_secret: SecretStr | None = None
    metrics_token: SecretStr | None = None
    max_event_mb: float = Field(default=10, gt=0)
    max_upload_mb: float = Field(default=200, gt=0)
    lease_seconds: float = Field(default=20, ge=1)
    poll_seconds: float = Field(default=60, ge=1)
    refit_hours: float = Field(default=6, gt=0)
    log_format: Literal["json", "text"] = "json"
    openreview_url: str = "https://api2.openreview.net"
    openreview_v1_url: str | None = None
    openreview_username: str | None = None
    openreview_password: SecretStr | None = None
    openreview_totp_secret: SecretStr | None = None
    smtp_host: str | None = None
    smtp_port: int = Field(default=587, ge=1, le=65535)
    smtp_security: Literal["starttls", "tls", "none"] = "starttls"
    smtp_username: str | None = None
    smtp_password: SecretStr | None = None
    mail_from: str | None = None

    @model_validator(mode="after")
    def _choose_smtp_port(self) -> Self:
        if self.smtp_security == "tls" and "smtp_port" not in self.model_fields_set:
            self.smtp_port = _IMPLICIT_TLS_PORT
        return self

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        from_file = TomlConfigSettingsSource(settings_cls, _home() / SETTINGS_FILE)
        return init_settings, env_settings, from_file

    @property
    def has_public_url(self) -> bool:
        return "public_url" in self.model_fields_set

    def path(self, name: str) -> Path:
        """Return a path under the home folder, which only its owner may enter."""
        home = self.home.expanduser()
        try:
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            cure = "Set CHAIRSIDE_HOME to a folder that you can write to."
            raise InputError(home, error.strerror or "can't be made", cure) from error
        return home / name

    def store_url(self) -> str:
        return self.database_url or f"sqlite:///{self.path('chairside.db')}"

    def key(self) -> bytes:
        """Return the installation's secret. Unless it is set, it is made on first use and kept."""
        if self.secret_key:
            return self.secret_key.get_secret_value().encode()
        path = self.path(KEY_FILE)
        if not path.exists():
            _write_once(path, secrets.token_hex(32).encode())
        return path.read_bytes().strip()


def _write_once(path: Path, content: bytes) -> None:
    # Linking is atomic and never overwrites, so processes that start together agree on one key.
    with tempfile.NamedTemporaryFile(dir=path.parent) as draft:
        draft.write(content)
        draft.flush()
        try:
            os.link(draft.name, path)
        except FileExistsError:
            return


def load_settings() -> Settings:
    source = _home() / SETTINGS_FILE
    try:
        return Settings()
    except tomllib.TOMLDecodeError as error:
        raise InputError(source, f"not valid TOML: {error}", "Mend the file.") from error
    except ValidationError as error:
        raise explain_invalid(f"CHAIRSIDE_* variables or {source}", error) from error

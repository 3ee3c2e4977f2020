"""Settings, from the environment or `.env`. docs/operators.md describes each."""

import re
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from platformdirs import user_data_path
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    SecretStr,
    ValidationError,
    ValidationInfo,
)
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from bot.errors import Refusal


def _web_address(address: str) -> str:
    if not re.match(r"https?://[^/\s]+", address):
        raise ValueError("it must start with http:// or https://")
    return address.rstrip("/")


def _database_address(address: str) -> str:
    if not re.match(r"sqlite(\+pysqlite)?:///.|postgres(ql)?(\+\w+)?://", address):
        raise ValueError("it must look like sqlite:///file.db or postgresql://user@host/database")
    return address


def _with_its_server(vectors: str, given: ValidationInfo) -> str:
    if vectors == "solr" and not given.data.get("solr_url"):
        raise ValueError("solr needs FOODHUNTER_SOLR_URL to be set")
    return vectors


def _listed(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Port = Annotated[int, Field(ge=1, le=65535)]
WebAddress = Annotated[str, AfterValidator(_web_address)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FOODHUNTER_",
        env_file=".env",
        env_file_encoding="utf-8-sig",
        env_ignore_empty=True,
        extra="ignore",
    )

    token: SecretStr | None = None
    data_dir: Annotated[Path, AfterValidator(Path.expanduser)] = user_data_path("foodhunter", False)
    owners: Annotated[frozenset[int], NoDecode, BeforeValidator(_listed)] = frozenset()
    timezone: ZoneInfo | None = None
    database_url: Annotated[str, AfterValidator(_database_address)] | None = Field(
        default=None, repr=False
    )
    solr_url: WebAddress | None = Field(default=None, repr=False)
    vectors: Annotated[Literal["faiss", "solr"], AfterValidator(_with_its_server)] = "faiss"
    tagger: Literal["model", "rules"] = "model"
    api_url: WebAddress = "https://api.telegram.org"
    webhook_url: WebAddress | None = None
    webhook_host: str = "127.0.0.1"
    webhook_port: Port = 8080
    monitor_host: str = "127.0.0.1"
    monitor_port: Port | None = None
    send_rate: float = Field(default=30, ge=0)

    @cached_property
    def zone(self) -> ZoneInfo:
        from tzlocal import get_localzone

        return self.timezone or get_localzone()


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        problem = error.errors(include_input=False)[0]
        reason = problem["msg"].removeprefix("Value error, ")
        raise Refusal(f"FOODHUNTER_{str(problem['loc'][0]).upper()} is wrong: {reason}.") from None

"""Settings: `fangjia.toml` in the home folder, overridden by FANGJIA_* environment variables."""

import json
import os
import tomllib
from datetime import date, datetime, timedelta, timezone
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr, ValidationError
from pydantic_core import ErrorDetails
from pydantic_settings import BaseSettings, PydanticBaseSettingsSource, SettingsConfigDict
from sqlalchemy import Engine, make_url
from sqlalchemy.exc import ArgumentError

from ingest.collection.settings import CollectSettings
from ingest.errors import InputError
from models import LONGEST_HORIZON
from storage.database import open_database

BEIJING = timezone(timedelta(hours=8))
BUILT_IN_GROUPS = ("all", "tier1", "tier2", "tier3")
# Set by `serve` for the runs that it starts: what it knew of `RECORDING_SETTINGS` when it began.
SERVED_WITH = "FANGJIA_SERVED_WITH"
# Enough to record a run and tell of it.
RECORDING_SETTINGS = ("database_url", "webhook_url", "webhook_format")
# The variables that are read straight from the environment, and are no settings.
OTHER_VARIABLES = (
    "FANGJIA_HOME",
    "FANGJIA_BAIDU_COOKIE",
    "FANGJIA_BAIDU_CIPHER_TEXT",
    "FANGJIA_PEER_PYTHON",
    SERVED_WITH,
)


def _own_group_name(name: str) -> str:
    if not name.strip() or name.strip().lower() in BUILT_IN_GROUPS:
        raise ValueError(f"a group needs a name of its own, other than {', '.join(BUILT_IN_GROUPS)}")
    return name


Horizon = Annotated[int, Field(ge=1, le=LONGEST_HORIZON)]
GroupName = Annotated[str, AfterValidator(_own_group_name)]
Weight = Annotated[float, Field(gt=0, allow_inf_nan=False)]
RegionWeights = Annotated[dict[str, Weight], Field(min_length=1)]


class Schedule(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    collect: str = Field(default="30 10 * * *", description="When to collect, in cron notation.")
    refit: str = Field(default="0 11 20 * *", description="When to refit: after the official release.")
    timezone: str = Field(default="Asia/Shanghai", description="The time zone of both schedules.")
    port: int = Field(
        default=4200, ge=0, le=65535, description="The Prefect server's port; 0 takes any free one."
    )


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FANGJIA_", env_nested_delimiter="__", env_ignore_empty=True, frozen=True, extra="forbid"
    )

    models: tuple[str, ...] = Field(
        default=("naive", "damped", "mkfgm", "wmgm", "svr", "pooled", "recommended"),
        description="The models of the monthly run. It always includes recommended.",
    )
    horizon: Horizon = Field(default=12, description="Months to forecast, up to 36.")
    seed: int = Field(default=0, ge=0, lt=2**31, description="The seed of every random search.")
    language: Literal["en", "zh"] = Field(default="en", description="The report's labels: en or zh.")
    workers: int = Field(
        default=0, ge=0, le=512, description="Processes for fitting; 0 is one a core, up to 4."
    )
    dask_address: str = Field(
        default="", description="A Dask scheduler to fit on, such as tcp://10.0.0.5:8786."
    )
    database_url: SecretStr = Field(
        default=SecretStr(""), description="A postgresql:// URL, in place of fangjia.db in the home folder."
    )
    webhook_url: SecretStr = Field(
        default=SecretStr(""), description="Where to post a failed or partial run."
    )
    webhook_format: Literal["json", "dingtalk", "wecom", "feishu"] = Field(
        default="json", description="The webhook's kind: json (Slack too), dingtalk, wecom or feishu."
    )
    history_days: int = Field(
        default=90, ge=1, le=36500, description="Days for which Prefect keeps a run's logs and states."
    )
    today: date | None = Field(default=None, description="A day to act as today, for replaying the past.")
    model_settings: dict[str, Any] = Field(
        default={}, description='What `--set` takes, such as { window = 24, svr.tuner = "pso" }.'
    )
    groups: dict[GroupName, RegionWeights] = Field(
        default={},
        description='Groups of regions with weights, such as { loans = { "北京" = 3.5, "上海" = 1 } }.',
    )
    schedule: Schedule = Schedule()
    collect: CollectSettings = CollectSettings()

    @classmethod
    def settings_customise_sources(
        cls,
        settings_cls: type[BaseSettings],
        init_settings: PydanticBaseSettingsSource,
        env_settings: PydanticBaseSettingsSource,
        dotenv_settings: PydanticBaseSettingsSource,
        file_secret_settings: PydanticBaseSettingsSource,
    ) -> tuple[PydanticBaseSettingsSource, ...]:
        return env_settings, init_settings

    def with_horizon(self, months: int | None) -> "Settings":
        return self.model_copy(update={"horizon": months or self.horizon})

    def for_recording(self) -> str:
        """`RECORDING_SETTINGS` as JSON, secrets included."""
        values = {name: getattr(self, name) for name in RECORDING_SETTINGS}
        return json.dumps(values, default=SecretStr.get_secret_value)

    def now(self) -> datetime:
        now = datetime.now(BEIJING).replace(microsecond=0)
        return datetime.combine(self.today or now.date(), now.timetz())

    def database(self) -> Engine:
        home().mkdir(parents=True, exist_ok=True)
        try:
            url = make_url(self.database_url.get_secret_value() or "sqlite:///fangjia.db")
        except (ArgumentError, ValueError):
            raise InputError(
                "Setting database_url is no URL, such as postgresql://user@host/fangjia."
            ) from None
        if url.get_backend_name() == "sqlite":
            url = url.set(database=str(home() / (url.database or "fangjia.db")))
        return open_database(url, self.today)

    def for_models(self) -> dict[str, object]:
        """The models' settings under the names that `--set` uses."""
        flat: dict[str, object] = {"seed": self.seed}
        for key, value in self.model_settings.items():
            flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
        return flat


def split_names(values: list[str] | None) -> list[str]:
    """Names may be given one by one, or joined by commas."""
    return [name.strip() for value in values or [] for name in value.split(",") if name.strip()]


def home() -> Path:
    return Path(os.environ.get("FANGJIA_HOME") or "~/.fangjia").expanduser().absolute()


def settings_path() -> Path:
    return home() / "fangjia.toml"


def load_settings() -> Settings:
    _refuse_unknown_variables()
    path, in_file = settings_path(), _read_file()
    try:
        return Settings(**in_file)
    except ValidationError as error:
        problems = " ".join(map(_describe, error.errors()))
        raise InputError(f"{problems} Settings come from {path} and FANGJIA_* variables.") from None
    except ValueError as error:
        raise InputError(f"A FANGJIA_* variable is unreadable; write lists as JSON: {error}.") from None


def recording_settings() -> Settings:
    """For a run whose settings are refused: the defaults, with only `RECORDING_SETTINGS` read."""
    given = json.loads(os.environ[SERVED_WITH]) if SERVED_WITH in os.environ else _read_file()
    database, webhook, kind = (
        os.environ.get(f"FANGJIA_{name.upper()}") or str(given.get(name, "")) for name in RECORDING_SETTINGS
    )
    return Settings.model_construct(
        database_url=SecretStr(database), webhook_url=SecretStr(webhook), webhook_format=kind or "json"
    )


def _read_file() -> dict[str, Any]:
    path = settings_path()
    try:
        return tomllib.loads(path.read_text("utf-8-sig") if path.exists() else "")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8. Save it as UTF-8, as TOML requires.") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


def setting_names(table: type[BaseModel] = Settings, prefix: str = "") -> list[str]:
    names = []
    for name, field in table.model_fields.items():
        names.append(prefix + name)
        if isinstance(field.default, BaseModel):
            names += setting_names(type(field.default), f"{prefix}{name}.")
    return names


def _refuse_unknown_variables() -> None:
    """pydantic passes over a variable that it does not know, though it refuses such a key within a table."""
    variables = [f"FANGJIA_{name.upper().replace('.', '__')}" for name in setting_names()]
    known = [*variables, *OTHER_VARIABLES]
    tables = tuple(
        f"FANGJIA_{name.upper()}__"
        for name, field in Settings.model_fields.items()
        if isinstance(field.default, BaseModel | dict)
    )
    for name in (name.upper() for name, value in os.environ.items() if value):
        if name.startswith("FANGJIA_") and name not in known and not name.startswith(tables):
            misplaced = [other for other in known if other.endswith(name.replace("FANGJIA_", "__"))]
            nearest = misplaced or get_close_matches(name, known, n=1, cutoff=0)
            raise InputError(f"There is no variable {name}. Nearest: {', '.join(nearest)}.")


def _describe(error: ErrorDetails) -> str:
    name = ".".join(str(part) for part in error["loc"] if part != "[key]")
    if error["type"] != "extra_forbidden":
        return f"Setting {name}: {error['msg'].removeprefix('Value error, ')}."
    names = setting_names()
    misplaced = [known for known in names if known.split(".")[-1] == error["loc"][-1]]
    nearest = misplaced or get_close_matches(name, names, cutoff=0.3)
    return f"There is no setting {name}. Nearest: {', '.join(nearest or names)}."

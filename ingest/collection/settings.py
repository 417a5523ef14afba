"""What a collection can be told. Secrets are no settings: they come from the environment."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, HttpUrl, StringConstraints

from ingest.sources import SOURCES, SourceName

LARGEST_CITIES = ("北京", "上海", "广州", "深圳")

KEYWORDS = {
    "prices": ("房价", "房价走势", "二手房", "楼盘"),
    "buying": ("买房", "学区房", "首付", "契税"),
    "credit": ("房贷", "房贷利率", "公积金", "房贷计算器"),
    "policy": ("限购", "房产税", "落户"),
}


def _base_url(text: str) -> str:
    url = HttpUrl(text)
    if url.username or url.password or url.query or url.fragment:
        raise ValueError("a base URL holds no login, query or fragment")
    return str(url).rstrip("/")


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=64)]


class CollectSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    sources: tuple[SourceName, ...] = Field(
        default=tuple(name for name, source in SOURCES.items() if source.is_default),
        description=f"Sources collected when none is named: any of {', '.join(SOURCES)}.",
    )
    cities: tuple[Name, ...] = Field(
        default=LARGEST_CITIES,
        min_length=1,
        description="Cities whose listing prices are collected. The official index always covers all 70.",
    )
    districts: bool = Field(default=True, description="Whether the cities' districts are collected too.")
    history_pages: int = Field(
        default=100, ge=0, description="Pages of past years read from one listing site in one run."
    )
    urls: dict[SourceName, Annotated[str, AfterValidator(_base_url)]] = Field(
        default={}, description="Base URL by site, for a mirror or a site that has moved."
    )
    pace: float = Field(
        default=1.5,
        ge=0,
        le=600,
        description="Seconds between calls to one host; three times that for Baidu.",
    )
    timeout: float = Field(
        default=10,
        gt=0,
        le=600,
        description="Seconds that a site may stay silent; a reply may take six times that.",
    )
    retries: int = Field(default=2, ge=0, le=10, description="Further tries after a passing fault.")
    max_reply_mb: float = Field(default=20, gt=0, description="Largest reply that is read, in megabytes.")
    baidu_keywords: dict[str, tuple[Name, ...]] = Field(
        default=KEYWORDS, description="Baidu Index keywords by category. Yours replace the whole list."
    )
    baidu_areas: tuple[Name, ...] = Field(
        default=("全国", *LARGEST_CITIES),
        description="全国, a province, a city, or another area with its Baidu code, as 五指山:582.",
    )
    baidu_budget: int = Field(default=60, ge=4, description="Most calls to Baidu in one run.")

    def url(self, site: SourceName) -> str:
        return self.urls.get(site, SOURCES[site].url)

from ingest.collection.settings import CollectSettings as CollectSettings
from ingest.sources import SOURCES
from ingest.sources import SourceName as SourceName

SITE_URLS = SOURCES

from ingest.collection.live import collect as collect
from ingest.collection.saved import read_saved as read_saved

"""Collecting from the stand-ins the way a run does: keeping each batch and its bookmarks as it arrives."""

import numpy as np

from ingest.collection.live import collect
from ingest.collection.saved import read_saved
from ingest.errors import SourceError
from tests.standins.replies import Answer


class Store:
    def __init__(self, site):
        self.site = site
        self.bookmarks = set()
        self.prices = {}
        self.signals = {}

    def run(self, source, **settings):
        """Returns the source's error, or None. `batches` and `notes` are those of this run."""
        self.batches = []
        self.site.requests.clear()
        try:
            for batch in collect(
                source, self.site.settings(**settings), self.site.today, frozenset(self.bookmarks)
            ):
                self.batches.append(batch)
                self.bookmarks.update(batch.bookmarks)
                self.prices |= prices_of([batch])
                self.signals |= signals_of([batch])
        except SourceError as error:
            return error
        return None

    @property
    def notes(self):
        return " ".join(note for batch in self.batches for note in batch.notes)


def _by_key(frames, key):
    figures = {}
    for frame in frames:
        assert not frame.duplicated(key).any()
        assert np.isfinite(frame["value"].to_numpy(float)).all()
        figures.update(zip(zip(*(frame[column] for column in key), strict=True), frame["value"], strict=True))
    return figures


def prices_of(batches):
    return _by_key((batch.prices for batch in batches), ["city", "district", "market", "month", "measure"])


def signals_of(batches):
    return _by_key((batch.signals for batch in batches), ["name", "region", "month"])


def saved(page, city=None):
    return read_saved((page.body if isinstance(page, Answer) else page).encode(), city)


def replacing(old, new):
    """A fault that changes the text of every reply."""
    return lambda request, answer: Answer(answer.body.replace(old, new), answer.status)


def after(count, site, fault):
    """A fault that starts once a run has made `count` calls."""
    return lambda request, answer: fault if len(site.calls(request.site)) > count else answer


def shown(site, source, markets, districts, months=0):
    """The prices that a listing site shows, keyed as by `prices_of`."""
    return {
        (city, district[:2], market, month, "price"): site.price(source, city, month, market, district)
        for city in site.cities
        for district in ["", *(site.districts if districts else [])]
        for market in markets
        for month in site.months(source)[-months:]
    }

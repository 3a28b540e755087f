"""Reads any number of rows in little memory, with no cursor or lock held in between."""

from collections.abc import Iterator
from typing import TypeVar

from django.db.models import Model, QuerySet

BATCH = 200

Row = TypeVar("Row", bound=Model)


def in_batches(rows: QuerySet[Row], by: str = "pk") -> Iterator[Row]:
    """In order of a field whose values are unique among these rows."""
    rows = later = rows.order_by(by)
    while batch := list(later[:BATCH]):
        yield from batch
        later = rows.filter(**{f"{by}__gt": getattr(batch[-1], by)})

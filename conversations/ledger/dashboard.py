"""The ledger, added up for the admin's charts."""

import math
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from itertools import chain
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum
from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import SiteSettings
from conversations.models import ModelRequest
from llms.models import Quirk
from llms.quirks import describe

from .breakdowns import character_names, model_names, player_link

DAYS = 30
TABLE_ROWS = 12
BAR_HEIGHT = 60
# A model is flagged when this many of its newest requests went wrong for no known cause.
RECENT, SUSPICIOUS = 20, 5

Row = dict[str, Any]
SITE_PAID = Q(is_own_key=False)
ESTIMATED = Q(is_cost_estimated=True, cost__gt=0)
UNPRICED = Q(cost=None) & (Q(is_cost_estimated=True) | ~Q(prompt_tokens=None, first_text_ms=None))
_MEASURED = Q(cached_tokens__isnull=False)
_TOTALS = {
    "requests": Count("pk"),
    "sent": Sum("prompt_tokens", filter=_MEASURED),
    "read": Sum("cached_tokens"),
    "spend": Sum("cost", filter=SITE_PAID),
    "own_spend": Sum("cost", filter=~SITE_PAID),
    "unpriced": Count("pk", filter=Q(cost=None)),
    "estimated": Count("pk", filter=ESTIMATED),
    "savings": Sum("saved"),
    "waited": Sum("first_text_ms", filter=Q(purpose="reply")),
    "timed": Count("first_text_ms", filter=Q(purpose="reply")),
    "expected": Count("pk", filter=Q(purpose="reply", had_suggestions__isnull=False)),
    "missing": Count("pk", filter=Q(purpose="reply", had_suggestions=False)),
    "repaired": Count("pk", filter=Q(purpose="repair", had_suggestions=True)),
}


@dataclass(frozen=True)
class Measure:
    title: str
    read: Callable[[Row], Any]
    format: Callable[[float], str]
    full_scale: float = 0  # 0: the largest value

    def value(self, row: Row) -> float | None:
        return None if (value := self.read(row)) is None else float(value)

    def label(self, row: Row) -> str:
        return _("unknown") if (value := self.value(row)) is None else self.format(value)

    def scale(self, rows: list[Row]) -> float:
        """A round figure at or above the largest."""
        if self.full_scale or not (most := max([0, *(self.value(row) or 0 for row in rows)])):
            return self.full_scale or 1
        step: float = 10.0 ** math.floor(math.log10(most))
        return next(step * n for n in (1, 2, 4, 6, 8, 10) if step * n >= most)

    def shares(self, rows: list[Row]) -> list[float]:
        scale = self.scale(rows)
        return [min(1.0, max(0.0, self.value(row) or 0) / scale) for row in rows]


def _ratio(part: str, whole: str) -> Callable[[Row], float | None]:
    return lambda row: row[part] / row[whole] if row.get(whole) else None


def _measures() -> list[Measure]:
    money, share = SiteSettings.load().money, "{:.1%}".format
    return [
        Measure(_("Spent by the site"), lambda row: row.get("spend"), money),
        Measure(_("Saved by the cache"), lambda row: row.get("savings"), money),
        Measure(_("Input read from the cache"), _ratio("read", "sent"), share, 1),
        Measure(_("Wait for the first word"), _ratio("waited", "timed"), "{:,.0f} ms".format),
        Measure(_("Replies without bubbles"), _ratio("missing", "expected"), share, 1),
        Measure(_("Bubbles repaired"), _ratio("repaired", "expected"), share, 1),
    ]


def dashboard(requests: QuerySet[ModelRequest]) -> Row:
    """The last 30 days of whatever the list's filters have left."""
    newest = requests.order_by("created").values_list("created", flat=True).last() or timezone.now()
    days = [timezone.localdate(newest) - timedelta(ago) for ago in reversed(range(DAYS))]
    requests = requests.order_by()
    # A query for each day, since on SQLite TruncDate calls back into Python for every row.
    daily = [_groups(requests, day) for day in days]
    rows = [{"day": day, **_sum(some)} for day, some in zip(days, daily, strict=True)]
    groups = list(chain.from_iterable(daily))
    requests = requests.filter(created__gte=_start_of(days[0]))
    total, measures = _sum(groups), _measures()
    causes = [(row["miss"], row["requests"]) for row in _busiest(groups, "miss") if row["miss"]]
    return {
        "total": total,
        "first_day": days[0],
        "last_day": days[-1],
        "charts": [_chart(measure, total, rows) for measure in measures],
        "tables": [
            _table(_("Player"), _by_player(requests), measures, by="spend"),
            _table(_("Model"), _by_model(groups), measures),
            _table(_("Character"), _by_character(requests), measures),
        ],
        "causes": [(ModelRequest.Cause(cause).label, n) for cause, n in causes],
        "warnings": warnings(),
    }


def warnings() -> list[str]:
    since = timezone.now() - timedelta(1)
    found = [
        f"{quirk.model}: {describe(quirk.name, quirk.detail)}"
        for quirk in Quirk.objects.filter(created__gt=timezone.now() - timedelta(DAYS))
    ]
    today = ModelRequest.objects.filter(created__gt=since, failure="")
    stand_ins = today.filter(is_fallback=True).values_list("model").annotate(Count("pk"))
    for model, count in stand_ins.order_by("model"):
        notice = _("In the last day, %(model)s answered for a model that failed: %(count)s in all.")
        found.append(notice % {"model": model, "count": count})
    today = today.exclude(prompt_tokens=None)
    for model in today.order_by("model").values_list("model", flat=True).distinct():
        recent = list(today.filter(model=model).order_by("-created")[:RECENT])
        unexplained = sum(row.miss == ModelRequest.Cause.UNEXPLAINED for row in recent)
        unreported = sum(row.cached_tokens is None for row in recent)
        facts = {"model": model, "count": max(unexplained, unreported), "total": len(recent)}
        if unexplained >= SUSPICIOUS:
            problem = _(
                "%(model)s missed the cache for no known cause on %(count)s of its last %(total)s "
                "requests. Check for a model alias, or a gateway that changes requests."
            )
            found.append(problem % facts)
        elif (
            unreported >= SUSPICIOUS
            and ModelRequest.objects.filter(_MEASURED, model=model).exists()
        ):
            found.append(_("%(model)s has stopped reporting cached tokens.") % facts)
    return found


def _chart(measure: Measure, total: Row, rows: list[Row]) -> Row:
    bars = []
    for index, (row, share) in enumerate(zip(rows, measure.shares(rows), strict=True)):
        if measure.value(row) is not None:
            height = max(1, round(share * BAR_HEIGHT))
            label = f"{row['day']}: {measure.label(row)}"
            bars.append(
                {"x": index * 6, "y": BAR_HEIGHT - height, "height": height, "label": label}
            )
    scale = measure.scale(rows)
    axis = [measure.format(scale * share) for share in (1, 0.5, 0)]
    return {"title": measure.title, "total": measure.label(total), "bars": bars, "axis": axis}


def _start_of(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time.min))


def _groups(requests: QuerySet[ModelRequest], day: date) -> list[Any]:
    start = _start_of(day)
    that_day = requests.filter(created__gte=start, created__lt=start + timedelta(1))
    groups = that_day.values("model", "model_row", "miss").annotate(**_TOTALS)
    return list(groups) if that_day.exists() else []


def _sum(groups: list[Row]) -> Row:
    """As the database would: a sum of nothing is unknown, and a count of nothing is 0."""
    total = {}
    for name, aggregate in _TOTALS.items():
        known = [group[name] for group in groups if group[name] is not None]
        total[name] = sum(known) if known or isinstance(aggregate, Count) else None
    return total


def _busiest(groups: list[Row], field: str, by: str = "requests") -> list[Row]:
    alike = defaultdict(list)
    for group in groups:
        alike[group[field]].append(group)
    rows = [{field: value, **_sum(some)} for value, some in alike.items()]
    return sorted(rows, key=lambda row: (-(row[by] or 0), -row["requests"], str(row[field])))


def _by_model(groups: list[Row]) -> list[Row]:
    names = model_names((group["model"], group["model_row"]) for group in groups)
    return [{**group, "name": names[group["model"], group["model_row"]]} for group in groups]


def _by_character(requests: QuerySet[ModelRequest]) -> list[Row]:
    groups: list[Any] = list(requests.values("character").annotate(**_TOTALS))
    names = character_names(group["character"] for group in groups)
    return [{**group, "name": names[group["character"]]} for group in groups]


def _by_player(requests: QuerySet[ModelRequest]) -> list[Row]:
    groups: list[Any] = list(requests.values("user", "user__username").annotate(**_TOTALS))
    return [
        {**group, "name": player_link(group["user"], group["user__username"])} for group in groups
    ]


def _table(title: str, named: list[Row], measures: list[Measure], by: str = "requests") -> Row:
    rows = _busiest(named, "name", by)
    if others := rows[TABLE_ROWS:]:
        rows[TABLE_ROWS:] = [{"name": _("%s others, together") % len(others), **_sum(others)}]
    columns = [
        [
            (m.label(row), round(share * 100))
            for row, share in zip(rows, m.shares(rows), strict=True)
        ]
        for m in measures
    ]
    cells = zip(rows, zip(*columns, strict=True), strict=True)
    return {"title": title, "rows": [(row["name"], row["requests"], line) for row, line in cells]}

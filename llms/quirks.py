"""Remembers what each model turned out to need, and says so."""

import hashlib
import logging
from dataclasses import replace

from django.db.models import QuerySet
from django.utils.translation import gettext as _

from common.prepared import prepared
from engine.providers import Model, Outcome, quirks

from .models import MIN_WINDOW, Quirk

logger = logging.getLogger(__name__)


def applied(model: Model) -> Model:
    known = dict(_known(_served_by(model)))
    if not known:
        return model
    window = min(model.context_tokens, int(known.get(quirks.WINDOW, model.context_tokens)))
    window = max(window, MIN_WINDOW)
    reply_tokens = min(model.reply_tokens, window // 2)
    return replace(model, quirks=known, context_tokens=window, reply_tokens=reply_tokens)


def remember(model: Model, outcome: Outcome) -> None:
    served_by, label = _served_by(model), f"{model.provider}/{model.name}".rstrip("/")
    for name, detail in outcome.learnt.items():
        if detail is None:
            Quirk.objects.filter(served_by=served_by, name=name).delete()
            continue
        Quirk.objects.bulk_create(
            [Quirk(served_by=served_by, model=label, name=name[:120], detail=detail[:400])],
            update_conflicts=True,
            unique_fields=("served_by", "name"),
            update_fields=("detail",),
        )
        logger.warning("%s: %s", label, describe(name, detail))


def forget(model: Model) -> None:
    Quirk.objects.filter(served_by=_served_by(model)).delete()


def report(model: Model) -> list[str]:
    return [describe(*quirk) for quirk in _known(_served_by(model))]


def describe(name: str, detail: str) -> str:
    explained = {
        quirks.MUST_THINK: _("Its thinking cannot be turned off, so it is set low and given room."),
        quirks.THINKS: _("It thinks before it answers, so it is given room for that."),
        quirks.UNTAGGED: _(
            "Its thinking has no opening tag, so text is held back until that ends."
        ),
        quirks.WINDOW: _("Its server gives it only %s tokens, so that is the window in use.")
        % detail,
    }
    refused = _("It refuses “%s”, so that is left out of requests.")
    return explained.get(name) or refused % name.removeprefix(quirks.REFUSES)


def _served_by(model: Model) -> str:
    return hashlib.sha256(
        f"{model.provider} {model.url} {model.name}{model.account}".encode()
    ).hexdigest()


@prepared
def _known(served_by: str) -> QuerySet[Quirk, tuple[str, str]]:
    return Quirk.objects.filter(served_by=served_by).values_list("name", "detail")

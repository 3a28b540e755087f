"""Small forms that open over the chat."""

from typing import Any

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from common.refusal import Refusal


def sheet(request: HttpRequest, template: str, form: BaseForm, **context: Any) -> HttpResponse:
    return render(request, template, {"form": form, **context})


def done() -> HttpResponse:
    """Closes the sheet. What changed reaches the page through its socket."""
    return HttpResponse(status=204)


def refused(refusal: Refusal) -> HttpResponse:
    """The page shows the reason as a notice."""
    headers = {"Refused-Until": str(refusal.until)}
    return HttpResponse(str(refusal), "text/plain; charset=utf-8", status=409, headers=headers)

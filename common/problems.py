from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def problem(
    request: HttpRequest,
    title: str,
    cause: str,
    *,
    status: int,
    link: tuple[str, str] | None = None,
) -> HttpResponse:
    """A page that says why something was not done. `link` is an address and its words."""
    context = {"title": title, "cause": cause, "link": link}
    return render(request, "problem.html", context, status=status)

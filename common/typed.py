"""What was typed into a form whose subject has gone, so that it can be copied."""

from django.http import HttpRequest

_NOT_TYPED = ("csrf", "once", "seen", "shown", "password", "key", "next", "_FORMS")
SHORTEST = 20  # characters; anything shorter is a choice, a number, or quickly typed again


def typed_text(request: HttpRequest) -> dict[str, object]:
    """A context processor."""

    def texts() -> list[str]:
        fields = request.POST.dict().items()
        own = (value for name, value in fields if not any(word in name for word in _NOT_TYPED))
        return [text for text in own if len(text.encode(errors="replace")) >= SHORTEST]

    return {"typed_text": texts}

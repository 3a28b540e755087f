from django.utils.functional import Promise


class Refusal(Exception):  # noqa: N818
    """Something a player asked for is not done. The message is written for them."""

    def __init__(self, message: str | Promise, until: str | int = "") -> None:
        """`until` says when it stops being true: seconds, or a name that chat.js knows."""
        super().__init__(str(message))
        self.until = until

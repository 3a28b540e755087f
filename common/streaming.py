"""Downloads that are written as they are sent, so that their size costs no memory."""

from collections.abc import AsyncIterator, Iterable, Iterator

from django.http import StreamingHttpResponse
from django.utils.http import content_disposition_header

from .database import in_reader

BLOCK_CHARACTERS = 2**16


def streamed_attachment(pieces: Iterable[str], filename: str) -> StreamingHttpResponse:
    """`pieces` may query, but on a different thread each time, so it must hold no cursor."""
    headers = {"Content-Disposition": content_disposition_header(True, filename) or "attachment"}
    return StreamingHttpResponse(_blocks(iter(pieces)), "application/octet-stream", headers=headers)


async def _blocks(pieces: Iterator[str]) -> AsyncIterator[str]:
    # Asynchronous, since Django would read an ordinary iterator to its end before sending any.
    while block := await in_reader(_next_block, pieces):
        yield block


def _next_block(pieces: Iterator[str]) -> str:
    block = ""
    for piece in pieces:
        if len(block := block + piece) >= BLOCK_CHARACTERS:
            break
    return block

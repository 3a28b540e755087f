import json
from argparse import ArgumentParser
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError

from accounts.access import command_user
from conversations.library.mover import Mover
from conversations.library.report import Report
from conversations.library.sources import Folder, Source
from engine.files.archives import Archive
from engine.files.documents import FileError
from engine.files.library import MAX_FILES

COUNTS = (
    "characters",
    "lorebooks",
    "chats",
    "personas",
    "pictures",
    "styles",
    "kept",
    "already",
    "failed",
)


class Command(BaseCommand):
    help = "Import a SillyTavern data folder, or its backup zip."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("library", type=Path, metavar="ZIP_OR_FOLDER")
        parser.add_argument(
            "--user", help="whose it all becomes; without this, cards are published"
        )
        parser.add_argument("--json", action="store_true", help="print the result as JSON")

    def handle(self, *, library: Path, user: str | None, **options: Any) -> None:
        report, owner = Report(), command_user(user)
        try:
            with ExitStack() as stack:
                source: Source
                if library.is_dir():
                    source = Folder(library)
                else:
                    source = Archive(stack.enter_context(library.open("rb")), MAX_FILES)
                mover = Mover(source, owner, report, shared=user is None)
                for step in mover.steps():
                    mover.take(step)
        except OSError as error:
            raise CommandError(f"{error.filename or library}: {error.strerror}.") from None
        except FileError as error:
            raise CommandError(f"{library.name}: {error}") from None
        warnings = [*report.failures, *report.remarks]
        if user is None and (report.chats or report.personas):
            warnings.append("Without --user, its chats and personas are in nobody's browser.")
        if not (report.has_added or report.already):
            raise CommandError(" ".join(["Nothing in it could be imported.", *warnings[:5]]))
        counts = {name: getattr(report, name) for name in COUNTS}
        if options["json"]:
            self.stdout.write(json.dumps({**counts, "warnings": warnings}, ensure_ascii=False))
            return
        for name, count in counts.items():
            self.stdout.write(f"{'scenes' if name == 'kept' else name}: {count}")
        for warning in warnings:
            self.stdout.write(f"warning: {warning}")

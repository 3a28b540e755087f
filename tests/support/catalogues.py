"""`bin/translate`: Django's makemessages and compilemessages, with Babel in place of gettext."""

import io
from pathlib import Path

from babel.messages import Catalog, extract, mofile, pofile
from django.conf import settings
from django.utils.translation import templatize

from .site import PACKAGES

ROOT = Path(__file__).parents[2]
CATALOGUES = sorted(ROOT.glob("roleplay/locale/*/LC_MESSAGES/django.po"))


def source_messages():
    sources = [
        path.read_text("utf-8") for app in PACKAGES for path in sorted((ROOT / app).rglob("*.py"))
    ]
    for path in sorted((ROOT / "templates").rglob("*.html")):
        # What templatize leaves is not quite Python: it keeps the template's indentation.
        sources += [
            line.strip() for line in templatize(path.read_text("utf-8")).splitlines() if "(" in line
        ]
    found = (extract.extract("python", io.BytesIO(source.encode())) for source in sources)
    return list(dict.fromkeys(message for messages in found for _, message, *_ in messages))


def read(path):
    with path.open("rb") as file:
        return pofile.read_po(file)


def compiled(catalogue):
    output = io.BytesIO()
    mofile.write_mo(output, catalogue)
    return output.getvalue()


def main():
    settings.configure()
    messages = source_messages()
    for path in CATALOGUES:
        old = read(path)
        new = Catalog(
            path.parts[-3],
            project="Roleplay",
            header_comment="",
            creation_date=old.creation_date,
            fuzzy=False,
        )
        for message in messages:
            new.add(message, old[message].string if message in old else "").flags.clear()
        with path.open("wb") as file:
            pofile.write_po(file, new, width=100)
        path.with_suffix(".mo").write_bytes(compiled(read(path)))
        print(f"{path.parts[-3]}: {sum(not m.string for m in new if m.id)} untranslated")


if __name__ == "__main__":
    main()

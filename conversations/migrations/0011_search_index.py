"""Each database's own full-text index over passages. Django's models do not know of it."""

from django.db import migrations

_FORGET = (
    "INSERT INTO conversations_passage_search (conversations_passage_search, rowid, terms)"
    " VALUES ('delete', old.id, old.terms)"
)
FORWARD = {
    "sqlite": [
        "CREATE VIRTUAL TABLE conversations_passage_search USING fts5"
        " (terms, content='conversations_passage', content_rowid='id', tokenize='ascii')",
        "CREATE TRIGGER passage_added AFTER INSERT ON conversations_passage BEGIN"
        " INSERT INTO conversations_passage_search (rowid, terms) VALUES (new.id, new.terms); END",
        f"CREATE TRIGGER passage_gone AFTER DELETE ON conversations_passage BEGIN {_FORGET}; END",
    ],
    "postgresql": [
        "ALTER TABLE conversations_passage ADD lexemes tsvector GENERATED ALWAYS AS"
        " (array_to_tsvector(string_to_array(terms, ' '))) STORED",
        # With a pending list, every search would read through it.
        "CREATE INDEX passage_search ON conversations_passage USING gin (lexemes)"
        " WITH (fastupdate = off)",
    ],
}
BACKWARD = {
    "sqlite": [
        "DROP TRIGGER passage_added",
        "DROP TRIGGER passage_gone",
        "DROP TABLE conversations_passage_search",
    ],
    "postgresql": ["ALTER TABLE conversations_passage DROP lexemes"],
}


def running(statements):
    def run(apps, editor):
        for statement in statements[editor.connection.vendor]:
            editor.execute(statement)

    return run


class Migration(migrations.Migration):
    dependencies = (("conversations", "0010_chapters_and_recall"),)
    operations = (migrations.RunPython(running(FORWARD), running(BACKWARD)),)

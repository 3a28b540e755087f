"""What must be true before a server starts. Each refusal says how to mend it."""

from collections.abc import Callable

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.core.management import CommandError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from filelock import BaseFileLock, FileLock, Timeout

from characters.models import Voice
from common.encryption import decrypt
from llms.models import LanguageModel

from . import environment


def be_the_only_server() -> BaseFileLock | None:
    """On the default set-up, where servers could not hear each other. Keep what it returns."""
    if connection.vendor != "sqlite" or settings.REDIS_URL:
        return None
    database = connection.settings_dict["NAME"]
    lock = FileLock(f"{database}.serving")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise CommandError(
            f"Another server is already using {database}. Stop it first, or give this one its "
            "own ROLEPLAY_HOME. Several servers for one site need PostgreSQL and Redis."
        ) from None
    except OSError as error:
        raise CommandError(f"Cannot write {lock.lock_file}: {error.strerror}.") from None
    return lock


def check_secret_key(say: Callable[[str], None], *, forget_two_factor: bool) -> None:
    """Under a new key, nobody with two-factor sign-in could get in."""
    path = settings.HOME / environment.SECRET_KEY_FILE
    if environment.text("ROLEPLAY_SECRET_KEY"):
        problem = "ROLEPLAY_SECRET_KEY is not this site's secret key"
    else:
        problem = f"The secret key file {path} has been lost or replaced"
    remedy = "Put the original back; a backup has it as secret_key in manifest.json."
    apps = Authenticator.objects.filter(type=Authenticator.Type.TOTP)
    if apps.exists() and not any(decrypt(app.data["secret"]) for app in apps.iterator()):
        if not forget_two_factor:
            environment.discard_new_secret_key()
            raise CommandError(
                f"{problem}, so two-factor sign-in cannot work. {remedy} "
                "If it is gone for good, start once with --forget-two-factor."
            )
        Authenticator.objects.all().delete()
        say("Two-factor sign-in is now off for everyone.")
    holders = [*LanguageModel.objects.all(), *Voice.objects.all()]
    if lost := [str(each) for each in holders if each.encrypted_key and not each.api_key]:
        say(f"{problem}, so the API keys of {', '.join(lost)} cannot be read. {remedy}")


def awaits_migration() -> bool:
    executor = MigrationExecutor(connection)
    return bool(executor.migration_plan(executor.loader.graph.leaf_nodes()))

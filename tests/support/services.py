"""Real PostgreSQL and Redis, on free ports, for the length of a `with` block."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from django.db import connection

from .waiting import eventually, free_port, is_listening


def _postgres_program(name):
    debian = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}"))
    return str(debian[-1]) if debian else shutil.which(name)


def missing():
    programs = {
        "postgresql": _postgres_program("initdb"),
        "redis-server": shutil.which("redis-server"),
    }
    return " and ".join(package for package, found in programs.items() if not found)


class _Service:
    def __init__(self):
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="roleplay-service-"))

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *error):
        self.stop()
        shutil.rmtree(self.folder)


class Postgres(_Service):
    def __init__(self):
        super().__init__()
        self.url = f"postgres://roleplay@127.0.0.1:{self.port}/postgres"
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run("initdb", "-U", "roleplay", "-A", "trust", "-E", "UTF8", "--no-locale", "-N")

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off"
        self._run("pg_ctl", "start", "-w", "-o", options, "-l", self.folder / "log")

    def stop(self):
        self._run("pg_ctl", "stop", "-m", "fast")

    def _run(self, program, *arguments):
        command = [_postgres_program(program), *arguments, "-D", self.folder / "data"]
        subprocess.run(
            command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL
        )


class Redis(_Service):
    @property
    def url(self):
        return f"redis://127.0.0.1:{self.port}/0"

    def options(self):
        return ["--port", str(self.port)]

    def start(self):
        command = ["redis-server", *self.options(), "--bind", "127.0.0.1", "--save", ""]
        self._process = subprocess.Popen(command, cwd=self.folder, stdout=subprocess.DEVNULL)
        eventually(lambda: is_listening(self.port))

    def stop(self):
        self._process.terminate()
        self._process.wait()


def deadlocks():
    """By the database's own count. Ask once its other clients have gone, and so have reported."""
    if connection.vendor != "postgresql":
        return 0  # SQLite has a single lock
    with connection.cursor() as cursor:
        cursor.execute("SELECT deadlocks FROM pg_stat_database WHERE datname = current_database()")
        return cursor.fetchone()[0]

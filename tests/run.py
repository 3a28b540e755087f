"""`bin/test`: everything on SQLite and, beside it, what touches data on PostgreSQL and Redis."""

import os
import subprocess
import sys
import tempfile

from tests.support import services

NOTHING_SELECTED = 5


def pytest(selection, output=None, **environment):
    command = [sys.executable, "-m", "pytest", "-q", "-m", selection, *sys.argv[1:]]
    return subprocess.Popen(command, env=os.environ | environment, stdout=output, stderr=output)


def on_sqlite(selection="not scaled_out"):
    print("== SQLite, no services", flush=True)
    return pytest(selection).wait()


def on_both():
    with (
        services.Postgres() as postgres,
        services.Redis() as redis,
        tempfile.TemporaryFile("w+") as output,
    ):
        urls = {"TEST_DATABASE_URL": postgres.url, "TEST_REDIS_URL": redis.url}
        with pytest("both_stacks or either_stack or scaled_out", output, **urls) as beside:
            results = [on_sqlite("not scaled_out and not either_stack"), beside.wait()]
        output.seek(0)
        print(f"\n== PostgreSQL and Redis\n{output.read()}", end="")
    return results


def main():
    if missing := services.missing():
        results = [on_sqlite(), int("--no-skips" in sys.argv)]
        print(f"\nSKIPPED the PostgreSQL and Redis group. To enable it, install {missing}.")
    else:
        results = on_both()
    ran = [result for result in results if result != NOTHING_SELECTED]
    sys.exit(max(map(abs, ran), default=NOTHING_SELECTED))


if __name__ == "__main__":
    main()

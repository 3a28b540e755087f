"""Two servers and a worker, on a PostgreSQL, Redis and S3 that are theirs alone to break."""

import signal
import uuid
from contextlib import ExitStack
from types import SimpleNamespace

import boto3
import httpx2
import psycopg
import pytest
from moto.server import ThreadedMotoServer
from websockets.exceptions import ConnectionClosed, InvalidStatus

from tests.support import services
from tests.support.cards import as_chat, said
from tests.support.site import Process, Site, environment_for, run_command
from tests.support.waiting import eventually, free_port

pytestmark = pytest.mark.scaled_out

SIGN_IN = """
from tests.support.tab import session_cookie
print(session_cookie(User.objects.get_or_create(username="sam")[0]))
"""
ADD_A_MODEL = """
from llms.models import LanguageModel
LanguageModel.objects.create(provider="xai", api_key="sk-1")
"""


def shell(environment, code):
    result = run_command(
        environment, "shell", "-v0", "-c", f"from accounts.models import User\n{code}"
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@pytest.fixture(scope="module")
def cluster(_model_server, piper_voices, tmp_path_factory):
    with ExitStack() as stack:
        postgres, redis = (
            stack.enter_context(service()) for service in (services.Postgres, services.Redis)
        )
        s3 = ThreadedMotoServer("127.0.0.1", port := free_port(), verbose=False)
        s3.start()
        stack.callback(s3.stop)
        keys = {"aws_access_key_id": "test", "aws_secret_access_key": "test"}
        boto3.client(
            "s3", "us-east-1", endpoint_url=f"http://127.0.0.1:{port}", **keys
        ).create_bucket(Bucket="media")
        shared = {
            **{name.upper(): value for name, value in keys.items()},
            "DATABASE_URL": postgres.url,
            "REDIS_URL": redis.url,
            "ROLEPLAY_BASE_URL": _model_server.url,
            "ROLEPLAY_SECRET_KEY": "shared-" * 8,
            "ROLEPLAY_METRICS_TOKEN": "let-me-in",
            "ROLEPLAY_S3_BUCKET": "media",
            "ROLEPLAY_S3_URL": f"http://127.0.0.1:{port}",
        }

        def host():  # each has a folder of its own, as on separate machines
            return environment_for(tmp_path_factory.mktemp("host"), **shared)

        first, second = (stack.enter_context(Site(host(), "--no-worker")) for _ in range(2))
        worker = stack.enter_context(Process(host(), "worker"))
        cookie = shell(host(), SIGN_IN)
        yield SimpleNamespace(
            first=first,
            second=second,
            worker=worker,
            postgres=postgres,
            redis=redis,
            cookie=cookie,
            host=host,
        )


@pytest.fixture
def connect(cluster, model, tabs):
    token = "t" * 32
    cookies = {"sessionid": cluster.cookie, "csrftoken": token}
    started = httpx2.post(
        f"{cluster.first.url}/characters/mara/start/",
        cookies=cookies,
        headers={"X-CSRFToken": token},
        trust_env=False,
    )
    story = SimpleNamespace(get_absolute_url=lambda: started.headers["Location"])

    def connect(site):
        def attempt():  # as a page does, until it is let in
            try:
                return tabs(site, story, cookie=cluster.cookie)
            except (ConnectionClosed, InvalidStatus):
                return None

        return eventually(attempt)

    return connect


def half_way(tab, model, **fields):
    model.will("Half", rest := model.gate(), " and whole. {{SUGGEST: Yes. | No.}}")
    tab.say("Hello.", **fields)
    tab.until_shown("Half")
    return rest


def test_two_tabs_on_different_servers(cluster, connect, model):
    here = connect(cluster.first)
    rest = half_way(here, model)
    there = connect(cluster.second)
    there.until_shown("Half")
    rest.set()
    for tab in (here, there):
        tab.until_reply_to("Hello.")
        assert (tab.messages[1:], tab.bubbles) == (["Hello.", "Half and whole."], ["Yes.", "No."])

    model.will(f"Good evening {uuid.uuid4().int % 99}. ", "And", model.gate())
    there.say("Speak.", speak=True)
    audio = cluster.first.get(there.until("clip")["url"], cookies={"sessionid": cluster.cookie})
    assert len(audio.content) > 2000
    here.send("stop")
    there.until_reply_to("Speak.")
    eventually(model.hung_up.is_set)


def test_redis_restarting_mid_reply(cluster, connect, model):
    tab = connect(cluster.first)
    rest = half_way(tab, model, speak=True)
    cluster.redis.stop()
    assert cluster.first.get("/healthz").status_code == 503
    rest.set()
    tab.until_reply_to("Hello.")
    tab.until_true(lambda: tab.all("speech_end"))  # or the page would be thinking for ever
    cluster.redis.start()
    assert tab.messages[1:] == ["Hello.", "Half and whole."]
    eventually(lambda: cluster.first.get("/healthz").status_code == 200)
    tab.play("Again.", speak=True)
    assert tab.bubbles
    tab.send("replay", speak=True)
    tab.until_true(lambda: any("url" in clip for clip in tab.all("clip")))


def test_a_server_that_was_starved_has_the_last_word(cluster, connect, model):
    here = connect(cluster.first)
    rest = half_way(here, model)
    with psycopg.connect(cluster.postgres.url) as database:  # so that it stops with no story locked
        database.execute("LOCK conversations_conversation")
        cluster.first.process.send_signal(signal.SIGSTOP)
        database.execute("SELECT pg_terminate_backend(pid) FROM pg_locks WHERE NOT granted")
    try:
        there = connect(cluster.second)
        there.until_true(lambda: "Retry" in there.next)
    finally:
        cluster.first.process.send_signal(signal.SIGCONT)
    rest.set()
    there.until_true(lambda: there.bubbles)
    assert there.messages[1:] == ["Hello.", "Half and whole."]


def test_postgresql_restarting_mid_reply(cluster, connect, model):
    tab = connect(cluster.first)
    rest = half_way(tab, model)
    cluster.postgres.stop()
    rest.set()
    tab.until_shown("Half and whole.")
    cluster.postgres.start()
    tab = connect(cluster.second)
    tab.until_reply_to("Hello.")
    tab.play("Again.")
    assert tab.messages[1:] == ["Hello.", "Half and whole.", "Again.", "Come in."]


def test_a_killed_worker_costs_only_speech_and_the_doctor_sees_it(cluster, connect, model):
    tab = connect(cluster.first)
    cluster.worker.stop(signal.SIGKILL)
    tab.play("Hello.", speak=True)
    report = run_command(cluster.host(), "doctor")
    assert report.returncode == 1 and "Start `roleplay worker`" in report.stdout
    assert [line.split()[1] for line in report.stdout.splitlines() if line.startswith("ok")] == [
        "database:",
        "redis:",
        "storage:",
        "model:",
        "voice:",
    ]
    cluster.worker.start()
    tab.send("replay", speak=True)
    tab.until_true(lambda: any("url" in clip for clip in tab.all("clip")))


def test_metrics_need_the_token(cluster, connect):
    connect(cluster.first).play("Hello.")
    assert cluster.first.get("/metrics").status_code == 401
    page = cluster.first.get("/metrics", headers={"Authorization": "Bearer let-me-in"}).text
    assert 'roleplay_turns_total{failure="",state="done"}' in page


def test_a_backup_made_while_serving_moves_between_the_databases(model, tmp_path, tabs):
    everything = """
import hashlib, json
from django.apps import apps
from characters.models import Picture
from llms.models import LanguageModel
tables = apps.get_models(include_auto_created=True)
tables = [t for t in tables if t.__name__ not in ("Session", "SocketLease")]
rows = [list(t.objects.order_by("pk").values()) for t in tables]
print(hashlib.md5(json.dumps(rows, default=str, sort_keys=True).encode()).hexdigest(),
      LanguageModel.objects.get().api_key, sum(p.image.size for p in Picture.objects.all()))
"""
    with services.Postgres() as postgres:
        old, new, back = (
            environment_for(tmp_path / name, ROLEPLAY_BASE_URL=model.url) for name in "abc"
        )
        new["DATABASE_URL"] = postgres.url
        with Site(old) as site:
            cookie = shell(
                old,
                ADD_A_MODEL + SIGN_IN,
            )
            (tmp_path / "chat").write_bytes(
                as_chat(said("你好。", swipes=["Hi.", "你好。"], extra={"n": 1}))
            )
            imported = run_command(
                old, "import_chat", tmp_path / "chat", "--character", "mara", "--user", "sam"
            )
            story = SimpleNamespace(get_absolute_url=lambda: imported.stdout.split()[-1])
            tabs(site, story, cookie=cookie).play("Hello.")
            assert run_command(old, "backup", tmp_path / "1.zip").returncode == 0
        assert run_command(new, "restore", tmp_path / "1.zip").stdout == "Restored.\n"
        assert "has accounts already" in run_command(new, "restore", tmp_path / "1.zip").stderr
        assert shell(new, everything) == shell(old, everything)
        assert run_command(new, "chat", "mara", stdin="New rows get new ids.").stderr == ""
        assert run_command(new, "backup", tmp_path / "2.zip").returncode == 0
        assert run_command(back, "restore", tmp_path / "2.zip").stdout == "Restored.\n"
        assert shell(back, everything) == shell(new, everything)

"""The real turn code, run to its end inside the test's own process."""

import uuid
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from common.database import in_database
from conversations import turns
from conversations.directing.nudges import Nudge
from conversations.turns import supervisor
from engine.http import run_alone


def run(work):
    with ThreadPoolExecutor(1) as thread:  # Playwright may have a loop running in this one
        return thread.submit(run_alone, work).result()


def run_turn(claim, *arguments):
    async def claim_and_run():
        return await supervisor.start(await in_database(claim, *arguments))

    return run(claim_and_run())


def play(conversation, line):
    return run_turn(turns.send_line, conversation.pk, uuid.uuid4().hex, line)


def play_with(claim, *arguments, **nudge):
    async def claim_and_run():
        plan = await supervisor.prepare(lambda: replace(claim(*arguments), nudge=Nudge(**nudge)))
        return await supervisor.start(plan)

    return run(claim_and_run())


def regenerate(conversation, message_id=None):
    return run_turn(turns.regenerate, conversation.pk, message_id)


def story(conversation):
    return [message.display_text for message in conversation.path()]

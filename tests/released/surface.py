"""What a program can use of the code that is imported: names, commands, routes, tasks, metrics."""

import ast
import dataclasses
import importlib
import inspect
from functools import cached_property
from pathlib import Path

from django.core.management import get_commands, load_command_class
from django.urls import URLResolver, get_resolver
from prometheus_client import REGISTRY

import roleplay
from roleplay.celery import app

ROOT = Path(roleplay.__file__).parents[1]
PACKAGES = (
    *("roleplay", "moderation", "conversations", "characters"),
    *("llms", "accounts", "common", "engine"),
)


def names():
    """Lines such as `engine.hub:download(repo, filename, progress=...)`."""
    for path in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        if "migrations" in path.parts:
            continue
        dotted = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
        module, body = importlib.import_module(dotted), ast.parse(path.read_text("utf-8")).body
        for name in dict.fromkeys([*_defined(body, module), *getattr(module, "__all__", ())]):
            yield f"{dotted}:{name}{parameters(find(f'{dotted}:{name}'))}"


def _defined(body, holder):
    for node in body:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            found = [node.name]
        else:
            targets = getattr(node, "targets", [getattr(node, "target", ast.Pass())])
            found = [n.id for t in targets for n in ast.walk(t) if isinstance(n, ast.Name)]
        for name in found:
            if name.startswith("_") or name == "Meta" or not hasattr(holder, name):
                continue
            yield name
            if isinstance(node, ast.ClassDef):
                yield from (f"{name}.{each}" for each in _defined(node.body, getattr(holder, name)))


def find(name):
    module, path = name.split(":")
    found = importlib.import_module(module)
    for part in path.split("."):
        found = getattr(found, part)
    return found


def parameters(thing):
    """Its signature without types or values, or nothing if it is not for calling."""
    is_ours = inspect.isclass(thing) and (
        dataclasses.is_dataclass(thing) or inspect.isfunction(thing.__init__)
    )
    if not (is_ours or inspect.isroutine(thing)) or isinstance(thing, cached_property):
        return ""
    try:
        declared = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return ""
    bare = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else ...)
        for p in declared
    ]
    return str(inspect.Signature(bare)).replace("Ellipsis", "...")


def commands():
    """Lines such as `chat slug` and `chat --user VALUE`."""
    for name, owner in sorted(get_commands().items()):
        if owner not in PACKAGES:
            continue
        actions = load_command_class(owner, name).create_parser("roleplay", name)._actions
        yield " ".join([name, *(a.dest for a in actions if a.required)])
        for action in actions:
            for flag in action.option_strings:
                yield f"{name} {flag}{'' if action.nargs == 0 else ' VALUE'}"


def routes(resolver=None, path="/", namespace=""):
    for entry in (resolver or get_resolver()).url_patterns:
        if isinstance(entry, URLResolver):
            inner = f"{entry.namespace}:" if entry.namespace else namespace
            yield from routes(entry, f"{path}{entry.pattern}", inner)
        elif entry.name:
            yield f"{path}{entry.pattern} {namespace}{entry.name}"


def tasks():
    app.loader.import_default_modules()
    for name, task in sorted(app.tasks.items()):
        if not name.startswith("celery."):
            yield f"{name}{parameters(task.run)}"


def metrics():
    importlib.import_module("conversations.metrics")
    return sorted(m.name for m in REGISTRY.collect() if m.name.startswith("roleplay_"))


def scripts():
    return sorted(path.name for path in (ROOT / "bin").iterdir())


# Kinds whose lines must simply all still be there.
LISTS = (commands, routes, metrics, scripts)

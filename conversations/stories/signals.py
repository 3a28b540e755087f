"""Sent, before the commit, when a message's text is final and when a chat has been imported."""

from django.dispatch import Signal

written = Signal()
imported = Signal()

"""What each model request cost: its entry, the dashboard, and the prompt inspector."""

from .entries import (
    CHECKSUM_BYTES,
    GAVE_WAY,
    HEAD,
    HIT_SHARE,
    MEMORY,
    Cause,
    Entry,
    calibration,
    checksums,
    close_entry,
    fingerprint,
    first_difference,
    open_entry,
    open_fallback_entry,
    open_lone_entry,
    previous_request,
)

__all__ = [
    "CHECKSUM_BYTES",
    "GAVE_WAY",
    "HEAD",
    "HIT_SHARE",
    "MEMORY",
    "Cause",
    "Entry",
    "calibration",
    "checksums",
    "close_entry",
    "fingerprint",
    "first_difference",
    "open_entry",
    "open_fallback_entry",
    "open_lone_entry",
    "previous_request",
]

from typing import Any

from django.http import HttpRequest

from .admin import SearchingAdmin


class ReadOnlyAdmin(SearchingAdmin[Any]):
    """Records that nobody may change, owners included."""

    list_display_links = None
    show_full_result_count = False

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

from django.apps import AppConfig
from django.utils.translation import gettext_lazy as _

from characters.files import delete_files_with


class ConversationsConfig(AppConfig):
    name = "conversations"
    verbose_name = _("Conversations")

    def ready(self) -> None:
        from .sockets import sign_out  # noqa: F401 (it connects its receivers)

        delete_files_with(self.get_model("Clip"), "audio")

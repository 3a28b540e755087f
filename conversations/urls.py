from django.urls import path

from .views import (
    chapters,
    chat,
    directing,
    hearing,
    imports,
    library,
    messages,
    settings,
    shelf,
    styles,
)

_CHAPTERS = "chat/<uuid:pk>/chapters/"
_MESSAGE = "chat/<uuid:pk>/messages/<int:message_id>/"

urlpatterns = [
    path("stories/", shelf.stories, name="stories"),
    path("characters/<str:slug>/start/", chat.start, name="start"),
    path("chat/<uuid:pk>/", chat.chat, name="chat"),
    path("chat/<uuid:pk>/before/<int:before>/", chat.older, name="older"),
    path("chat/<uuid:pk>/between/", chat.between, name="between"),
    path("chat/<uuid:pk>/about/", chat.about, name="about"),
    path("chat/<uuid:pk>/settings/", settings.story, name="story_settings"),
    path("chat/<uuid:pk>/direct/", directing.direct, name="direct"),
    path("chat/<uuid:pk>/memory/", settings.memory, name="memory"),
    path("chat/<uuid:pk>/state/", settings.state, name="state"),
    path(_CHAPTERS, chapters.chapters, name="chapters"),
    path(_CHAPTERS + "read/", chapters.read, name="read_chapters"),
    path(_CHAPTERS + "progress/", chapters.progress, name="chapter_progress"),
    path(_CHAPTERS + "stop/", chapters.stop, name="stop_chapters"),
    path(_CHAPTERS + "<int:chapter_id>/", chapters.chapter, name="chapter"),
    path(_CHAPTERS + "<int:chapter_id>/rewrite/", chapters.read, name="rewrite_chapter"),
    path("chat/<uuid:pk>/hear/", hearing.hear, name="hear"),
    path("chat/<uuid:pk>/pin/", shelf.pin, name="pin_story"),
    path("chat/<uuid:pk>/delete/", shelf.delete, name="delete_story"),
    path("chat/<uuid:pk>/export.<slug:extension>", shelf.export, name="export_story"),
    path(_MESSAGE, messages.menu, name="message_menu"),
    path(_MESSAGE + "edit/", messages.edit, name="edit_message"),
    path(_MESSAGE + "recalled/", chapters.recalled, name="recalled"),
    path(_MESSAGE + "<slug:action>/", messages.act, name="message_action"),
    path("styles/", styles.style, name="styles"),
    path("styles/<int:pk>/", styles.style, name="style"),
    path("import/", imports.import_files, name="import"),
    path("import/library/", library.begin, name="begin_move"),
    path("import/library/<uuid:pk>/", library.move, name="move"),
    path("import/library/<uuid:pk>/<int:number>/", library.part, name="move_part"),
    path("clips/<slug:key>.mp3", chat.clip, name="clip"),
]

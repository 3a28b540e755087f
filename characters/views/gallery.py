from collections import Counter

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from accounts.access import signed_in
from accounts.models import SiteSettings
from characters.access import access_picture, playable, sees_mature
from characters.media import file_response
from characters.models import Character
from characters.models.character import with_pictures
from common.searching import Search
from llms.choice import choose

PER_PAGE = 48
SHOWN_TAGS = 16
MAX_QUERY = 200


@require_safe
def gallery(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    query = search_query(request)
    tag = request.GET.get("tag", "")
    everyone = playable(user) | user.private_characters.defer("card")  # to edit, if not to play
    found = Search(query).narrow(everyone, "name", "tagline", "tags", "description")
    tagged = {pk: Character(tags=tags).tag_list for pk, tags in everyone.values_list("pk", "tags")}
    if tag:
        found = found.filter(pk__in=[pk for pk, tags in tagged.items() if tag in tags])
    popular = Counter(name for tags in tagged.values() for name in tags).most_common(SHOWN_TAGS)
    context = {
        "page": Paginator(found.prefetch_related(with_pictures()), PER_PAGE).get_page(
            request.GET.get("page")
        ),
        "sees_mature": sees_mature(user),
        "query": query,
        "tag": tag,
        "tags": [name for name, _ in popular],
        "can_write": SiteSettings.load().private_characters,
        "small_model": choose().is_small,
    }
    return render(request, "characters/gallery.html", context)


def search_query(request: HttpRequest) -> str:
    return request.GET.get("q", "").replace("\0", "").strip()[:MAX_QUERY]


@require_safe
def picture(request: HttpRequest, pk: int, filename: str) -> HttpResponse:
    return file_response(request, access_picture(signed_in(request), pk).image, "image/webp")

"""The link that a host hands out."""

from django import forms
from django.conf import settings
from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from accounts.guests import make_guest
from accounts.models import SiteSettings, User
from characters.access import why_veiled
from characters.models import PlayerPersona
from common.problems import problem
from common.refusal import Refusal
from conversations.access import is_unpublished_for
from conversations.models import Conversation
from conversations.models.table import MAX_PLAYERS, MAX_SEAT_NAME
from conversations.tables import names, seating


class JoinForm(forms.Form):
    warned_of = ""  # a name from the cards, which is taken if it is sent again

    name = forms.CharField(
        label=_("Your name in the story"),
        max_length=MAX_SEAT_NAME,
        required=False,
        widget=forms.TextInput({"autofocus": True, "autocomplete": "nickname", "dir": "auto"}),
    )
    persona = forms.ModelChoiceField(
        PlayerPersona.objects.none(),
        label=_("Or play one of your personas"),
        required=False,
        empty_label="",
        help_text=_("Its name, picture and description come to the table."),
    )

    def offer_personas_of(self, user: User | None) -> None:
        if user and user.personas.exists():
            self.fields["persona"].queryset = user.personas.all()  # type: ignore[attr-defined]
        else:
            del self.fields["persona"]


@login_not_required
def join(request: HttpRequest, token: str) -> HttpResponse:
    story = Conversation.objects.filter(table__token=token, owner__is_active=True).first()
    if story is None:
        cause = gettext("Its table has closed, or has a new link. Ask the host for it.")
        return problem(request, gettext("This link no longer works"), cause, status=404)
    user = request.user if isinstance(request.user, User) else None
    seat = story.seats.filter(user=user).first() if user else None
    if seat and not seat.has_left:
        return redirect(story)
    if user is None and not SiteSettings.load().guests:
        return render(request, "tables/members_only.html", status=403)
    if story.is_veiled_for(visitor := user or User(pk=0, is_active=False)):
        cause = why_veiled() if user else gettext("Sign in to an adult's account to join it.")
        return problem(request, gettext("This table is for adults"), cause, status=403)
    if is_unpublished_for(story, visitor):
        cause = gettext("Its character has not been published.")
        return problem(request, gettext("This table cannot be joined"), cause, status=403)
    form = JoinForm(request.POST or None, initial={"name": user.story_name if user else ""})
    form.offer_personas_of(user)
    if form.is_valid():
        try:
            _sit(request, story, user, form)
            return redirect(story)
        except Refusal as refusal:
            form.add_error(None, str(refusal))
    playing = [each for each in story.seated if each.is_playing]
    context = {"form": form, "story": story, "seat": seat, "playing": playing}
    context["names"] = ", ".join(each.name for each in playing)
    return render(request, "tables/join.html", context | {"is_full": len(playing) >= MAX_PLAYERS})


def _sit(request: HttpRequest, story: Conversation, user: User | None, form: JoinForm) -> None:
    persona = form.cleaned_data.get("persona")
    name = persona.name if persona else form.cleaned_data["name"]
    known = name and seating.as_a_name(name)  # someone who comes back gives none
    is_meant = request.POST.get("warned_of") == known
    if known and not is_meant and names.is_in_the_cards(story, known):
        form.warned_of = known
        advice = gettext("This story has a %s already. Keep the name only if you mean to be them.")
        raise Refusal(advice % known)
    sitter = user or make_guest(name)
    try:
        seating.sit(story.pk, sitter, name, persona, is_watching="watch" in request.POST)
    except Refusal:
        if user is None:
            sitter.delete()
        raise
    if user is None:
        login(request, sitter, settings.AUTHENTICATION_BACKENDS[0])

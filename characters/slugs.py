import secrets

from django.utils.text import slugify

from .models import Character


def free_slug(name: str, *, is_private: bool = False) -> str:
    base = slugify(name, allow_unicode=True)[:60] or "character"
    if is_private:  # a counter would tell one player what others have imported
        return f"{base}-{secrets.token_hex(4)}"
    taken = set(Character.objects.filter(slug__startswith=base).values_list("slug", flat=True))
    return first_free(base, taken, "-")


def first_free(base: str, taken: set[str], joiner: str) -> str:
    numbered = (f"{base}{joiner}{number}" for number in range(2, len(taken) + 3))
    return next(name for name in (base, *numbered) if name not in taken)

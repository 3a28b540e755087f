from decimal import Decimal

from django import template

from accounts.models import SiteSettings

register = template.Library()


@register.filter
def money(amount: Decimal | float, site: SiteSettings) -> str:
    return site.money(amount)

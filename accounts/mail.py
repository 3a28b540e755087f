"""Why a mail was not sent, in words that give away no address or password."""

import smtplib
import ssl

from django.utils.translation import gettext as _


def cause_of(error: OSError) -> str:
    # smtplib reports a server that goes silent as one that has disconnected.
    if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
        return _("The mail server did not answer in time.")
    if isinstance(error, smtplib.SMTPAuthenticationError):
        return _("The mail server did not accept this site's password.")
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        return _("The mail server refused that address.")
    if isinstance(error, ssl.SSLError | smtplib.SMTPNotSupportedError):
        return _("No secure connection could be made to the mail server.")
    if isinstance(error, smtplib.SMTPResponseException):
        return _("The mail server refused the message, with code %s.") % error.smtp_code
    return _("The mail server could not be reached.")

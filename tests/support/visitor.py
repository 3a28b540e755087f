"""Someone signed in to a real server, with no browser."""

import httpx2

from .tab import session_cookie

TOKEN = "t" * 32


class Visitor(httpx2.Client):
    def __init__(self, site, user):
        cookies = {"sessionid": session_cookie(user), "csrftoken": TOKEN}
        headers = {"X-CSRFToken": TOKEN}
        super().__init__(
            base_url=site.url, cookies=cookies, headers=headers, timeout=600, trust_env=False
        )
        self.get("/import/")  # for the cookie that allows uploads

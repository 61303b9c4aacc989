# SPDX-License-Identifier: MIT
"""Failures that are the caller's to mend. The API, the pages and the commands all show them."""


class DashboardError(Exception):
    def __init__(self, message: str, code: str = "malformed", status: int = 400) -> None:
        super().__init__(message)
        self.code = code
        self.status = status


class NotFoundError(DashboardError):
    def __init__(self, what: str) -> None:
        super().__init__(f"there is no such {what}", "not-found", 404)


class RateLimitError(DashboardError):
    def __init__(self, message: str, retry_after_s: int) -> None:
        super().__init__(f"{message}; try again in {retry_after_s} s", "rate-limited", 429)
        self.retry_after_s = retry_after_s


class RefusedError(DashboardError):
    """A device is turned away. `cause` is for the admin, and `who` is what is known of it."""

    def __init__(self, message: str, code: str, status: int, cause: str = "", **who: str) -> None:
        super().__init__(message, code, status)
        self.cause = cause or message
        self.who = who

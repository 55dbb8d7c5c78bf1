"""aiogram's errors as the core's three kinds of failure."""

from aiogram import exceptions as errors

from sayso import NeedsOperator, RetryLater, SendError, Undeliverable
from sayso_telegram.settings import say


class Rejected(Undeliverable):
    """Telegram found fault with the request itself."""

    def __init__(self, description: str) -> None:
        super().__init__(say("refused", reason=description))
        self.description = description


class Moved(Undeliverable):
    """The group has become a supergroup."""

    def __init__(self, new_id: int) -> None:
        super().__init__(say("moved"))
        self.new_id = str(new_id)


def failure(error: errors.AiogramError, token: str) -> SendError:
    """The token is kept out of the reason."""
    if not isinstance(error, errors.TelegramAPIError):  # Its text holds the whole response.
        return RetryLater(say("garbled"))
    reason = str(error.message).replace(token, "…")
    match error:
        case errors.TelegramRetryAfter():
            return RetryLater(say("rate_limited"), delay=error.retry_after)
        case errors.TelegramMigrateToChat():
            return Moved(error.migrate_to_chat_id)
        case errors.TelegramUnauthorizedError():
            return NeedsOperator(say("bad_token"))
        case errors.TelegramNotFound():
            return NeedsOperator(say("not_found"))
        case errors.TelegramConflictError():
            return NeedsOperator(say("webhook_set" if "webhook" in reason.lower() else "second_poller"))
        case errors.TelegramBadRequest():
            return Rejected(reason)
        case errors.TelegramForbiddenError() | errors.TelegramEntityTooLarge():
            return Undeliverable(say("refused", reason=reason))
        case _:
            return RetryLater(say("unreachable", reason=reason))

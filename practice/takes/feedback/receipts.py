"""Signed test results, which an anonymous user's page holds because the server stores none."""

from collections.abc import Iterable
from uuid import UUID

from django.core import signing

from practice.takes.models import Take
from scoring.result import ResultDict


def sign_receipt(take: Take) -> str:
    return signing.dumps(
        [take.prompt_id, take.result], salt=_build_salt(take.sitting), compress=True
    )


def read_receipts(receipts: Iterable[str], sitting: UUID) -> dict[int, ResultDict]:
    """Return the last result per prompt ID. Raises BadSignature unless signed for `sitting`."""
    return dict(signing.loads(receipt, salt=_build_salt(sitting)) for receipt in receipts)


def _build_salt(sitting: UUID | None) -> str:
    return f"hardop.sitting.{sitting}"

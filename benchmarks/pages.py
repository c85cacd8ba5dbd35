"""Times every page and form of the site, with a school database of 1× and 10× size.

Requests pass through Django's full middleware stack in this process, and are rolled back.
"""

import argparse
import re
from contextlib import nullcontext
from typing import Any

from asgiref.sync import async_to_sync
from django.conf import settings
from django.contrib import messages
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver

from benchmarks import runner
from benchmarks.timing import Timings


def main() -> None:
    parser = runner.build_parser(__doc__, runs=3)
    parser.add_argument("--only", default="", metavar="PATTERN", help="such as rating:")
    runner.compare_scales(measure_pages, parser.parse_args(), "Queries")


def measure_pages(scale: int, args: argparse.Namespace) -> Timings:
    from benchmarks.page_requests import PageRequestGenerator
    from tools.support.routes import get_route_names

    page_requests = list(PageRequestGenerator(scale))
    covered_routes = {page_request.route for page_request in page_requests}
    if missing := set(get_route_names(get_resolver().url_patterns)) - covered_routes:
        raise SystemExit(f"Routes missing from benchmarks/page_requests.py: {sorted(missing)}")
    for rates in settings.REQUESTS_PER_MINUTE.values():
        rates["account"] *= args.runs
    timings, client = Timings(), Client(headers={"Host": "127.0.0.1"})
    for page_request in page_requests:
        for _ in range(args.runs if re.search(args.only, page_request.label) else 0):
            with nullcontext() if page_request.commits else transaction.atomic():
                _time_request(client, page_request, timings)
                if not page_request.commits:
                    transaction.set_rollback(True)
    return timings


def _time_request(client: Client, page_request: Any, timings: Timings) -> None:
    queries: list[str] = []

    def record_query(execute: Any, sql: str, *rest: Any) -> Any:
        queries.append(sql)
        return execute(sql, *rest)

    page_request.set_up()
    client.cookies.clear()
    if page_request.user:
        client.force_login(page_request.user)
    data = page_request.data() if callable(page_request.data) else page_request.data
    with timings.record_run(page_request.label) as run, connection.execute_wrapper(record_query):
        response: Any = (
            client.get(page_request.path) if data is None else client.post(page_request.path, data)
        )
        if response.streaming:
            async_to_sync(_consume_response)(response)
        run.note = len(queries)
    # Fail on an error response or a redirect to sign-in, whose timing would be misleadingly short.
    flash_messages = messages.get_messages(response.wsgi_request)
    warnings = [str(message) for message in flash_messages if message.level >= messages.WARNING]
    signed_out = response.get("Location", "").startswith("/sign-in/?next")
    if response.status_code != page_request.expected_status or warnings or signed_out:
        raise SystemExit(
            f"{page_request.label}: unexpected response {response}, warnings={warnings}"
        )


async def _consume_response(response: Any) -> None:
    async for _ in response:
        pass


if __name__ == "__main__":
    main()

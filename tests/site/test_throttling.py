"""Tests the rate limits on failed attempts and on requests."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from django.db import connection
from django.test import Client
from hypothesis import given, seed
from hypothesis import strategies as st

from practice.accounts.models import User
from practice.classes.credentials import build_reset_path
from practice.throttling import failed_attempts
from practice.throttling.models import Spent
from practice.throttling.rate_limit import RateLimit
from tests.api.client import build_auth_header, issue_token

PASSWORD, SCHOOL_IP, HOME_IP = "first secret phrase", "192.0.2.1", "198.51.100.7"
FORM_ERROR, SIGNED_IN, THROTTLED = 200, 302, 429


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    """A fake clock for the rate limiters, which advances only when a test sets `now`."""
    clock = SimpleNamespace(now=1_800_000_000.0)
    for name in ("token_buckets.time", "request_limiter.monotonic"):
        monkeypatch.setattr(f"practice.throttling.{name}", lambda: clock.now)
    return clock


def create_browser(address):
    """Return a client with a CSRF cookie and its own middleware instances, like another server."""
    browser = Client(REMOTE_ADDR=address)
    browser.get("/sign-in/")
    return browser


def sign_in(client, password, username="learner"):
    return client.post("/sign-in/", {"username": username, "password": password}).status_code


def sign_in_without_cookies(address, password, username="learner"):
    return sign_in(Client(REMOTE_ADDR=address), password, username)


def test_failed_logins_throttle_only_that_browser(learner, clock):
    browser, burst_size = create_browser(SCHOOL_IP), failed_attempts.ACCOUNT_IN_BROWSER.burst_size
    spellings = ["learner", "LEARNER", " Learner ", "ｌｅａｒｎｅｒ"] * 10
    results = [sign_in(browser, "guess", spelling) for spelling in spellings]
    assert results == [FORM_ERROR] * burst_size + [THROTTLED] * (len(spellings) - burst_size)

    credentials = {"username": "learner", "password": PASSWORD}
    throttled_response = browser.post("/sign-in/", credentials, headers={"Accept-Language": "nl"})
    assert (throttled_response.status_code, throttled_response["Retry-After"]) == (THROTTLED, "60")
    assert '<html lang="nl"' in throttled_response.text
    assert sign_in(create_browser(SCHOOL_IP), PASSWORD) == SIGNED_IN
    clock.now += 60
    assert sign_in(browser, PASSWORD) == SIGNED_IN


@pytest.mark.parametrize("username", ["learner", "nobody"])
def test_failed_logins_from_address_temporarily_throttle_unknown_devices(username, learner, clock):
    known_browser = create_browser(SCHOOL_IP)
    sign_in(known_browser, PASSWORD)
    known_browser.post("/sign-out/")
    results = [sign_in_without_cookies(SCHOOL_IP, "guess", username) for _ in range(40)]
    assert results.index(THROTTLED) == failed_attempts.ACCOUNT_AT_ADDRESS.burst_size
    assert sign_in_without_cookies(SCHOOL_IP, PASSWORD, username) == THROTTLED
    assert (
        sign_in(known_browser, PASSWORD) == sign_in_without_cookies(HOME_IP, PASSWORD) == SIGNED_IN
    )
    clock.now += 30
    assert sign_in_without_cookies(SCHOOL_IP, PASSWORD) == SIGNED_IN


def test_login_limits_apply_per_account_and_per_ipv6_network(learner, monkeypatch):
    monkeypatch.setattr(failed_attempts, "ACCOUNT_AT_ADDRESS", RateLimit(2, 30))
    monkeypatch.setattr(failed_attempts, "ACCOUNT_ANYWHERE", RateLimit(6, 20))
    for addresses in (
        ["2001:db8::1", "2001:db8::ffff:2", "2001:DB8:0:0:3::"],
        [SCHOOL_IP, f"::ffff:{SCHOOL_IP}", SCHOOL_IP],
        ["2001:db8:0:1::1", f"::ffff:{HOME_IP}", "203.0.113.9"],
    ):
        assert [sign_in_without_cookies(address, "guess") for address in addresses] == [
            FORM_ERROR,
            FORM_ERROR,
            THROTTLED,
        ]


def test_password_spraying_is_throttled_until_buckets_refill(learner, clock, monkeypatch):
    monkeypatch.setattr(failed_attempts, "PASSWORDS_IN_BROWSER", RateLimit(3, 10))
    monkeypatch.setattr(failed_attempts, "PASSWORDS_AT_ADDRESS", RateLimit(5, 1))
    browser = create_browser(SCHOOL_IP)
    assert [sign_in(browser, "guess", f"a{n}") for n in range(4)] == [FORM_ERROR] * 3 + [THROTTLED]
    assert [sign_in_without_cookies(SCHOOL_IP, "guess", f"b{n}") for n in range(3)] == [
        FORM_ERROR
    ] * 2 + [THROTTLED]
    stored = list(Spent.objects.values_list("key", "full_at"))
    assert sign_in_without_cookies(SCHOOL_IP, "guess", "c") == THROTTLED
    assert list(Spent.objects.values_list("key", "full_at")) == stored
    assert SCHOOL_IP not in str(stored)
    clock.now += 60
    assert sign_in_without_cookies(SCHOOL_IP, PASSWORD) == SIGNED_IN
    assert not Spent.objects.exists()


def test_class_at_one_address_is_not_throttled_by_typos(school):
    for index in range(30):
        browser, name = create_browser(SCHOOL_IP), f"pupil{index}"
        User.objects.create_user(name, password=PASSWORD)
        assert [sign_in(browser, password, name) for password in ("a", "b", PASSWORD)][
            -1
        ] == SIGNED_IN
        assert browser.get("/join/?code=MISTAKEN").status_code == FORM_ERROR
        assert browser.post(f"/join/{school.classroom.code}/").status_code == 302
    assert school.classroom.memberships.count() == 32


@pytest.mark.django_db(transaction=True)
def test_concurrent_failed_logins_do_not_exceed_limit(learner):
    def attempt_login(_):
        try:
            return sign_in_without_cookies(SCHOOL_IP, "guess")
        finally:
            connection.close()

    with ThreadPoolExecutor(12) as pool:
        results = list(pool.map(attempt_login, range(48)))
    assert (results.count(FORM_ERROR), results.count(THROTTLED)) == (30, 18)


def test_change_password_throttles_incorrect_old_passwords(learner, make_client):
    def change_password(old_password):
        new_passwords = dict.fromkeys(["new_password1", "new_password2"], "second secret phrase")
        return (
            make_client(learner)
            .post("/password/", {"old_password": old_password} | new_passwords)
            .status_code
        )

    assert [change_password("guess") for _ in range(9)] == [FORM_ERROR] * 8 + [THROTTLED]
    assert change_password(PASSWORD) == THROTTLED
    assert sign_in_without_cookies(SCHOOL_IP, PASSWORD) == SIGNED_IN


def test_invalid_class_codes_are_throttled_in_form_and_link(school, clock, monkeypatch):
    monkeypatch.setattr(failed_attempts, "CODES_AT_ADDRESS", RateLimit(12, 1))
    browser, valid_path = create_browser(SCHOOL_IP), f"/join/{school.classroom.code}/"
    paths = ["/join/?code=GUESS", "/join/GUESS/"] * 5 + [valid_path]
    assert [browser.get(path).status_code for path in paths] == [200, 404] * 5 + [THROTTLED]
    assert create_browser(SCHOOL_IP).get(valid_path).status_code == 200

    paths = ["/join/GUESS/", "/join/GUESS/", valid_path]
    results = [Client(REMOTE_ADDR=SCHOOL_IP).get(path).status_code for path in paths]
    assert results == [404, 404, THROTTLED]
    clock.now += 1
    assert create_browser(SCHOOL_IP).get(valid_path).status_code == 200


def test_invalid_tokens_are_throttled_and_valid_tokens_accepted(school, learner, client):
    paths = ["/reset/guess/", "/set-up/guess/", "/api/account/"]

    def send_invalid_tokens():
        return [client.get(path, headers=build_auth_header("guess")).status_code for path in paths]

    assert [send_invalid_tokens() for _ in range(11)] == [[404, 404, 401]] * 10 + [[THROTTLED] * 3]
    assert (
        client.get(build_reset_path(learner.memberships.get(), school.teacher)).status_code == 200
    )
    assert (
        client.get("/api/account/", headers=build_auth_header(issue_token(learner))).status_code
        == 200
    )


def test_request_limit_applies_per_account_or_anonymous_address(learner, client, settings, clock):
    limits = {"account": 3, "address": 2}
    settings.REQUESTS_PER_MINUTE = {"pages": limits, "takes": limits}

    def get_status_codes(request_count, **options):
        return [client.get("/microphone/", **options).status_code for _ in range(request_count)]

    assert get_status_codes(3) == [200, 200, THROTTLED]
    assert get_status_codes(1, REMOTE_ADDR=HOME_IP) == [200]
    client.force_login(learner)
    assert get_status_codes(4) == [200, 200, 200, THROTTLED]
    assert "Try again in 20 seconds." in client.get("/").text
    clock.now += 20
    assert get_status_codes(2) == [200, THROTTLED]
    assert not Spent.objects.exists()

    *_, throttled_response = results = [client.get("/takes/") for _ in range(4)]
    assert [response.status_code for response in results] == [405, 405, 405, THROTTLED]
    assert (throttled_response.json()["code"], throttled_response["Retry-After"]) == (
        "too_many_requests",
        "20",
    )


@seed(7)
@given(st.integers(1, 20), st.floats(0.01, 60), st.lists(st.floats(0, 90) | st.just(0)))
def test_rate_limit_bounds_consumption_and_returns_sufficient_delay(
    burst_size, refill_seconds, intervals
):
    limit, start = RateLimit(burst_size, refill_seconds), 1_800_000_000.0
    now, full_at, consumed_count = start, 0.0, 0
    for index, interval in enumerate([0] * burst_size + intervals):
        now += interval
        if retry_delay := limit.compute_retry_delay(full_at, now):
            assert index >= burst_size
            assert retry_delay <= refill_seconds + 0.002
            assert not limit.compute_retry_delay(full_at, now + retry_delay + 0.001)
        else:
            full_at, consumed_count = limit.consume_token(full_at, now), consumed_count + 1
        assert consumed_count <= burst_size + (now - start + 0.001) / refill_seconds

"""Builds the `result` message and the context of the feedback templates."""

from typing import Any

from django.template.loader import render_to_string

from practice.assignments.models import Assignment
from practice.takes.feedback.gauges import build_gauges
from practice.takes.feedback.receipts import sign_receipt
from practice.takes.feedback.retry import build_retries
from practice.takes.feedback.tips import build_tip_context
from practice.takes.feedback.words import (
    annotate_words,
    build_legend_context,
    build_timeline,
    tokenize_text,
)
from practice.takes.models import Take
from practice.takes.results import (
    enumerate_phones,
    get_drill_feedback_mode,
    get_reviewed_result,
    list_retried_substitutions,
)


def build_result_message(take: Take) -> dict[str, Any]:
    """Return the `result` message of the WebSocket and of `POST /takes/`, with its HTML."""
    handed_in = take.assignment_id is not None
    if take.sitting and take.result and take.status == "scored":
        # A test sentence gets only a confirmation. The test's report shows the scores.
        is_complete = all(word["status"] != "omitted" for word in take.result["words"])
        context = {"is_complete": is_complete, "receipt": None if take.pk else sign_receipt(take)}
        if take.pk and not handed_in:
            context["assignment_closed"] = Assignment.objects.filter(sitting=take.sitting).exists()
        html = render_to_string("feedback/test_sentence.html", context)
    else:
        html = render_to_string("feedback/live.html", build_feedback_context(take))
    return {"type": "result", "result": take.result, "html": html, "handed_in": handed_in}


def build_feedback_context(take: Take) -> dict[str, Any]:
    """Return the context for the take's kind and status. Only a scored reading has `words`."""
    result = get_reviewed_result(take)
    context: dict[str, Any] = {
        "take": take,
        "result": result,
        "review": take.teacher_review,
        "overruled_phones": [
            (word, phone) for _, word, phone in enumerate_phones(result) if "overruled" in phone
        ],
        "language": take.language,
        "player_id": f"take-{take.client_id}",
    }
    if result is None or result["status"] != "scored":
        return context | {"verdict_template": "feedback/unscored.html"}
    context["verdict_template"] = f"feedback/{take.kind}.html"
    if take.kind == Take.Kind.DRILL:
        feedback_mode = get_drill_feedback_mode(take) if result["words"] else "listening"
        return context | {"feedback_mode": feedback_mode}
    words = annotate_words(result, take.language)
    if take.kind == Take.Kind.WORD:
        retried_phones = {item.phone for item in list_retried_substitutions(take)}
        is_compared = any(phone["phone"] in retried_phones for phone in words[0]["phones"])
        return context | {"word": words[0], "is_compared": is_compared}
    tokens = tokenize_text(take.text, [word["text"] for word in words])
    return context | {
        "words": words,
        "word_panels": list(zip(words, build_retries(take, words), strict=True)),
        "sentence": [
            (token.text, None if token.word_index is None else words[token.word_index])
            for token in tokens
        ],
        **build_legend_context(words),
        **build_tip_context(words, take.language),
        "mispronounced_count": sum(
            word["status"] == "mispronounced" and not word["guessed"] for word in words
        ),
        "gauges": build_gauges(result),
        "timeline": build_timeline(words),
    }

"""Builds the template context and HTML of the feedback on a take."""

from practice.takes.feedback.context import build_feedback_context, build_result_message

__all__ = ["build_feedback_context", "build_result_message"]

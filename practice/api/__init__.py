"""The REST API. It reuses the forms, services and queries of the HTML views.

The docstrings of serializers and HTTP handlers are published in the OpenAPI schema. A handler's
summary is the text before the first ". ", so a second sentence must start on the first line.
"""

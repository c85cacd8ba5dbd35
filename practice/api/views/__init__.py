"""The API's views and their serializers, one module per resource."""

"""The scoring models: their interfaces, file format, registry and two implementations."""

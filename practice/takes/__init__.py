"""Takes: a take is one recording of a prompt. The interface calls a stored take an "attempt"."""

"""The `/healthz` endpoint, and the probes that it shares with `hardop doctor`."""

"""Tests of limits, overload and failures against real server processes."""

#!/usr/bin/env python
"""Runs Django's management commands on the data directory of `hardop serve`."""

import sys

from django.core.management import execute_from_command_line

from practice.config.bootstrap import set_up_django

if __name__ == "__main__":
    set_up_django()
    execute_from_command_line(sys.argv)

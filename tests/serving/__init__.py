"""Tests of the deployment modes. All connections are on the loopback interface."""

"""The sign-in URLs of `hardop demo`."""

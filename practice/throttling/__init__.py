"""Rate limits on requests and failed authentication attempts, per account, browser or IP."""

"""Tables derived from takes, updated in the transaction that changes a take."""

"""Teaches a learner from a ledger's log or from a table of impressions."""

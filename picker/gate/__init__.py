"""The gate: a request becomes a plan or a refusal."""

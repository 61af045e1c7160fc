"""Tasks that agents hand out, their proposals, and the person's approvals."""

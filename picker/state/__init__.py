"""The snapshot of settings, policy and cached lists, and what it says in words."""

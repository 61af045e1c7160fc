"""What the user and the administrator have set: settings, policy, keys and the environment."""

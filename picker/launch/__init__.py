"""The gate that every start passes, and what runs once it agrees."""

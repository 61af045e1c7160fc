"""The tour: a throwaway home, and a provider on loopback that repeats what it is told."""

"""How long a provider may take."""

CONNECT_SECONDS = 3
TOTAL_SECONDS = 10

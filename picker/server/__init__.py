"""The MCP and HTTP doors."""

"""The tools that agents call, each defined once for MCP, the chat and the window."""

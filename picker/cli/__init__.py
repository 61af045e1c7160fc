"""The command line."""

# Each command, as `module:name`. It stands here because telling a command from a folder must load nothing.
COMMANDS = {
    "models": "models:models",
    "resolve": "lookup:resolve",
    "why": "lookup:why",
    "session": "sessions:session",
    "compare": "compare:compare",
    "exec": "program:execute",
    "usage": "receipts:usage",
    "events": "sessions:events",
    "authorize": "approvals:authorize",
    "providers": "providers:providers",
    "keys": "setup:keys",
    "doctor": "setup:doctor",
    "mcp": "servers:mcp",
    "serve": "servers:serve",
    "completion": "setup:completion",
    "install-desktop": "setup:install_desktop",
    "open": "internal:open_session",
    "run-session": "internal:run_session",
}

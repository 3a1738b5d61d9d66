"""Wire MCP clients and the login service to a vault."""

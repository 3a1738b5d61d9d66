"""The MCP server, on stdio and HTTP."""

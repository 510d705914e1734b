"""Arguments, headless printing, exit codes and the MCP server."""

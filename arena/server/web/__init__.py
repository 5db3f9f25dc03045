"""A ladder's pages and JSON, on Starlette."""

"""The live ladder. Only `web` needs the extra `server`."""

"""The command line. A command parses, calls the Python API and prints."""

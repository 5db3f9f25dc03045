"""The data folder: runs in SQLite, and models in safetensors files."""

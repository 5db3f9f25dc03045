"""What runs under the user's interpreter, which has no arena and may be as old as Python 3.10."""

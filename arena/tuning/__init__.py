"""The search over an agent's options: what may vary, what to try next, and what was found."""

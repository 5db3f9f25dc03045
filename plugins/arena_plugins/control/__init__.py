"""`ddpg` and `td3`: a deterministic actor and its critics, for continuous actions."""

"""Deep Q-learning: `dqn`, `ddqn` and `cnn-player`."""

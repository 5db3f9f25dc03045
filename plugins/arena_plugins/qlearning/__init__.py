"""Deep Q-learning: `dqn`, `ddqn`, `cnn-player` and `drqn`."""

"""Deep Q-learning: `dqn`, `ddqn`, `cnn-player` and `drqn`. Begin with `trainer.py`."""

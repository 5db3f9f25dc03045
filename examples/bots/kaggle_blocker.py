"""A Kaggle ConnectX submission: win if it can, block if it must, or else stay near the middle."""

from kaggle_environments.envs.connectx.connectx import is_win


def agent(observation, configuration):
    board, columns = observation.board, configuration.columns
    free = [column for column in range(columns) if board[column] == 0]
    for mark in (observation.mark, 3 - observation.mark):
        for column in free:
            if is_win(board, column, mark, configuration, has_played=False):
                return column
    return min(free, key=lambda column: abs(column - columns // 2))

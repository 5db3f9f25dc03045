"""The board in characters."""

from arena import State

SIZE = (520, 520)  # Of the drawing.


def text(state: State) -> str:
    width = max(4, len(str(1 << int(state["grid"].max()))))
    return "\n".join(
        " ".join(f"{1 << exponent if exponent else '.':>{width}}" for exponent in row)
        for row in state["grid"].tolist()
    )

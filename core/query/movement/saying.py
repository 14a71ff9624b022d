"""Movement in plain words that are read back as the same."""

from passerby.core.query.request import Move, MoveKind, Movement

WORDS: dict[MoveKind, str] = {
    "entering": "entering the {}",
    "leaving": "leaving the {}",
    "crossing": "crossing the {}",
    "crossing_in": "crossing the {} inward",
    "crossing_out": "crossing the {} outward",
    "left": "moving left",
    "right": "moving right",
    "towards": "moving towards the camera",
    "away": "moving away from the camera",
    "running": "running",
    "standing": "standing",
    "loitering": "loitering",
    "staying": "staying",
    "brief": "staying",
    "alone": "alone",
    "group": "in a group",
}


def say_movement(movement: Movement) -> str:
    return " or ".join(map(say_move, movement.moves))


def say_move(move: Move) -> str:
    words = "not " * move.negated + WORDS[move.kind].format(move.place)
    if not move.seconds:
        return words
    count, unit = (move.seconds / 60, "minute") if move.seconds % 60 == 0 else (move.seconds, "second")
    return f"{words} for {'less' if move.kind == 'brief' else 'more'} than {count:.10g} {unit}{'s' * (count != 1)}"

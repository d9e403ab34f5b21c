"""What can be true of a cell. A column's type is settled from how many cells have each trait."""

from enum import IntEnum, auto


class Trait(IntEnum):
    # Each filled cell is one of these.
    NUMBER = auto()  # times of day and durations included
    DATE = auto()
    MARK = auto()  # a usual mark for missing, such as ? or N/A
    INFINITE = auto()
    WORD = auto()  # other text without digits
    ODD = auto()  # other text with some

    # Of numbers.
    PARSED = auto()  # it is a float by now, and its spelling is lost
    NOT_DIGITS = auto()  # it has more than digits
    FRACTION = auto()
    LEADING_ZERO = auto()
    LONG = auto()  # it has more digits than a float keeps
    ACCOUNTING = auto()  # (3) or 3-
    GROUPED = auto()  # it has marks between thousands
    POINT = auto()  # its decimal mark must be the point
    COMMA = auto()
    EITHER_POINT = auto()  # 1.234, where the mark may be for decimals or for thousands
    EITHER_COMMA = auto()
    CALENDAR = auto()  # 20240131
    CLOCK = auto()
    PAST_MIDNIGHT = auto()  # 45:30 or 1:05.2, which is no time of day

    # Of dates.
    FULL_DATE = auto()  # more than a month and a year
    SHORT_YEAR = auto()
    SEASON = auto()  # 2001-02, which may be two years in a row
    DAY_FIRST = auto()  # it is a date only that way round
    MONTH_FIRST = auto()
    BOTH_WAYS = auto()
    YEAR_FIRST_TOO = auto()
    ONLY_YEAR_FIRST = auto()

    # Of text.
    KEPT = auto()  # the user says that it is not missing
    RUNS = auto()  # a spreadsheet would take it for a formula


TEXT = (Trait.WORD, Trait.ODD)
DECIMAL = {".": Trait.POINT, ",": Trait.COMMA}
EITHER = {".": Trait.EITHER_POINT, ",": Trait.EITHER_COMMA}
OTHER_MARK = {".": ",", ",": "."}

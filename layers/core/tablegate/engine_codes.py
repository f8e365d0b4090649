"""The kinds of ClickHouse's error codes that both the refusals and their explanations go by."""

WRONG_TYPES = {43, 44, 53, 59, 70, 386}
NOT_A_LIST = {130}
WRONG_COUNT = {34, 35, 42}
BAD_ARGUMENT = {36, 133, 134}
UNREADABLE = {6, 26, 27, 32, 38, 41, 72, 376, 467, 675, 691}
OUT_OF_MEMORY = 241

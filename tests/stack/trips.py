"""Counting round trips to the stores, where requests that are on their way together count as one."""

import time


class Trips:
    def __init__(self):
        self.latency = self.in_series = 0

    def make(self):
        place = self.in_series + 1
        time.sleep(self.latency)
        self.in_series = max(self.in_series, place)

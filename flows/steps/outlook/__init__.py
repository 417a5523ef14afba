"""The outlook beyond single series: groups, the cycle, what changed since last month, and scenarios."""

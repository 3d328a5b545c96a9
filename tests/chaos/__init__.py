"""Real processes on three hosts, under writes and random faults. scripts/chaos runs it."""

"""Many images: finding them, running them on all cores, and baselines."""

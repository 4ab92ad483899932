"""The stages of detection, in order: survey, peaks, chains, split, join, stations, refine, measure."""

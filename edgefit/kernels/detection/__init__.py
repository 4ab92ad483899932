"""The stages of detection.

survey                              the image's noise
peaks, links, chains                pixels -> chains of edge points
split (breaks, loops, pieces)       chains -> pieces, each one line or arc; `choice` says which
join (grid, search, groups,         pieces -> outlines, each one shape
      tolerances, dirt, duplicates, significance, outlines)
measure (stations, refine,          outlines -> fitted shapes; `refine` is built on band, flanks,
         error_bars)                steps and profile
"""

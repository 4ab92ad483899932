"""The search for an edge along a guess: a strip of gradients, its crossings, and their tracks."""

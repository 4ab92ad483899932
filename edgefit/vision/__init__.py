"""From images to shapes."""

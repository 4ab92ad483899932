"""One file per model: its start, its residuals and their Jacobian."""

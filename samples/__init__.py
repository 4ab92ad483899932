"""Sample photos and tables, and the renderer that made the parts among them."""

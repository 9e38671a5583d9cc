"""The analyses that know Go: symmetric keys, joseki, style and diagrams."""

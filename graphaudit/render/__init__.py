"""Render documents as text, Markdown, LaTeX, CSV, HTML and plots, escaping the user's text."""

"""Documents to text, Markdown, LaTeX, CSV, HTML and figures. Users' text stays text in each."""

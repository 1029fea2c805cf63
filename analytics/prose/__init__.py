"""Users' Markdown and TeX as safe HTML, in which a span of the typed text can still be found."""

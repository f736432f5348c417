"""Tables as text: for the terminal, spreadsheets, Markdown and LaTeX."""

"""Terminal, JSON, JUnit, Markdown and HTML, all drawn from the same findings."""

"""English and Chinese text: terms, dates and secrets."""

"""What has a fixed form in text: terms, dates, numerals, secrets and token counts.

All that is particular to one language is in its own module. To add one, write it and list it in `known.py`.
"""

"""What the reader refuses. Each limit is far above real training data."""

MB = 2**20

FILE_BYTES = 256 * MB
"""A file is parsed in memory, at several times its size."""
UNPACKED_BYTES = 512 * MB
"""For a zip or a workbook, whose few kilobytes can unpack to gigabytes."""
FILES = 50_000
"""In one zip or folder. Dialogflow allows 2,000 intents, with a file for each language."""
SHEET_CELLS = 20_000_000
"""The area from a sheet's first cell to its last, which one stray value can make huge."""
TEXT_CHARACTERS = 2_000_000
"""One example, which may be a whole document."""
NESTING = 64
"""JSON and YAML levels. Real exports stay under 20."""
ALIAS_CHARACTERS = 10_000_000
"""What YAML aliases may add to a file: aliases of aliases grow exponentially."""

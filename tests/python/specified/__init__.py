"""The `linquant` format, written from docs/format.md alone.

It shows that the page is enough, so it must never borrow from another implementation. If it
disagrees with a frozen file, correct the page first.
"""

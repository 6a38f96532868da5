"""The `linquant` format, written from docs/format.md, maps.md, fitted.md and wavelet.md alone.

It shows that the pages are enough, so it must never borrow from another implementation. If it
disagrees with a frozen file, correct the page first.
"""

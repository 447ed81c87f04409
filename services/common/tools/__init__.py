"""The one table of tools that the window and the page both show: buttons, rows, hints, help."""

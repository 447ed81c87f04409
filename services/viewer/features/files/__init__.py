"""The File menu: opening, saving and exporting."""

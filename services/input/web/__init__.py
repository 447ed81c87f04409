"""The pen page: a live map from above that any browser's pen can draw on."""

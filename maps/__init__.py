"""The terrain type, ray casting, map readers and writers, and the bundled maps and scenes."""

"""A scene's script: playing its steps as commands, and writing commands as steps."""

"""The humanoid's body, as the avatar service plans it and as the window and exports show it."""
